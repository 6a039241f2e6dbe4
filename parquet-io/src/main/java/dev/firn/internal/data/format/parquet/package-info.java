/** What writing and reading Parquet share. */
@NullMarked
package dev.firn.internal.data.format.parquet;

import org.jspecify.annotations.NullMarked;
