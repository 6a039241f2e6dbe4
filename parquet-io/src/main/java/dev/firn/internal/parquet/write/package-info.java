/** Column batches to Parquet files, a page at a time. */
@NullMarked
package dev.firn.internal.parquet.write;

import org.jspecify.annotations.NullMarked;
