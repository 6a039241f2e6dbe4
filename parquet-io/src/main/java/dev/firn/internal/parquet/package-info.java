/** What writing and reading Parquet share. */
@NullMarked
package dev.firn.internal.parquet;

import org.jspecify.annotations.NullMarked;
