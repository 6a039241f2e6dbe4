/** Parquet files to column batches. */
@NullMarked
package dev.firn.internal.parquet.read;

import org.jspecify.annotations.NullMarked;
