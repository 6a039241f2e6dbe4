/** The Flink SQL connector. */
@NullMarked
package dev.firn.internal.sql;

import org.jspecify.annotations.NullMarked;
