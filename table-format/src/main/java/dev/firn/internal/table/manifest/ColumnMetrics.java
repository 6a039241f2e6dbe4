package dev.firn.internal.table.manifest;

import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Values;
import org.jspecify.annotations.Nullable;

/**
 * What a manifest records about one column of one file. Null means unknown.
 *
 * @param valueCount counts nulls and NaNs too
 * @param lowerBound in the form of {@link Values#toBytes}; never NaN, and possibly shortened
 */
public record ColumnMetrics(
    @Nullable Long sizeBytes,
    @Nullable Long valueCount,
    @Nullable Long nullCount,
    @Nullable Long nanCount,
    @Nullable Bytes lowerBound,
    @Nullable Bytes upperBound) {}
