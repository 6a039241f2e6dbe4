/** Sorting rows by a table's sort order, within a memory budget. */
@NullMarked
package dev.firn.internal.data.sort;

import org.jspecify.annotations.NullMarked;
