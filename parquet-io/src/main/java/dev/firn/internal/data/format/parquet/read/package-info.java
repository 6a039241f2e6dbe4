/** Parquet files to column batches. */
@NullMarked
package dev.firn.internal.data.format.parquet.read;

import org.jspecify.annotations.NullMarked;
