/** Hidden partitioning: transforms, specs and partition tuples. */
@NullMarked
package dev.firn.internal.table.partition;

import org.jspecify.annotations.NullMarked;
