/** Turns Flink's table definitions into Iceberg's, and back. */
@NullMarked
package dev.firn.internal.sql.ddl;

import org.jspecify.annotations.NullMarked;
