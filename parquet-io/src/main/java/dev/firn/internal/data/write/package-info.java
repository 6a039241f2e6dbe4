/** The data files of a table: rows into partitions and files, and back. */
@NullMarked
package dev.firn.internal.data.write;

import org.jspecify.annotations.NullMarked;
