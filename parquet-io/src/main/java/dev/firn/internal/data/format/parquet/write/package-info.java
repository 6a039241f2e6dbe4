/** Column batches to Parquet files, a page at a time. */
@NullMarked
package dev.firn.internal.data.format.parquet.write;

import org.jspecify.annotations.NullMarked;
