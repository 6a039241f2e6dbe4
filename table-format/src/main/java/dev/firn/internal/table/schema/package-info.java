/** Schemas, types and the values that they hold. */
@NullMarked
package dev.firn.internal.table.schema;

import org.jspecify.annotations.NullMarked;
