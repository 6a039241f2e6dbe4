/** Changes to a table's schema, partitioning, sort order, properties and refs. */
@NullMarked
package dev.firn.internal.table.evolution;

import org.jspecify.annotations.NullMarked;
