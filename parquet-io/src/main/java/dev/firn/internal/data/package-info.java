/** The data files of a table: rows into partitions and files, and back. */
@NullMarked
package dev.firn.internal.data;

import org.jspecify.annotations.NullMarked;
