/** Row filters, and what they say about partitions and files. */
@NullMarked
package dev.firn.internal.table.expression;

import org.jspecify.annotations.NullMarked;
