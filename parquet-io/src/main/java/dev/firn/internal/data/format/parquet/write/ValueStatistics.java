package dev.firn.internal.data.format.parquet.write;

import dev.firn.internal.table.manifest.ColumnMetrics;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Values;
import org.jspecify.annotations.Nullable;

/**
 * The counts and extremes of a page, a column chunk or a column of a file.
 *
 * @param min the least value that is neither null nor NaN; null if there is none
 */
record ValueStatistics(
    long valueCount, long nullCount, long nanCount, @Nullable Object min, @Nullable Object max) {
  static final ValueStatistics EMPTY = ofNulls(0);

  static ValueStatistics ofNulls(long count) {
    return new ValueStatistics(count, count, 0, null, null);
  }

  ValueStatistics plus(ValueStatistics other) {
    return new ValueStatistics(
        valueCount + other.valueCount,
        nullCount + other.nullCount,
        nanCount + other.nanCount,
        other.min == null || (min != null && Values.compare(min, other.min) <= 0) ? min : other.min,
        other.max == null || (max != null && Values.compare(max, other.max) >= 0)
            ? max
            : other.max);
  }

  /** As a manifest has them. Within lists and maps, counts and bounds say nothing about rows. */
  ColumnMetrics toMetrics(Leaf leaf, MetricsMode mode, long sizeBytes) {
    if (leaf.maxRepetition() > 0) {
      return new ColumnMetrics(sizeBytes, null, null, null, null, null);
    }
    PrimitiveType type = leaf.type();
    Bytes lower = null;
    Bytes upper = null;
    if (min != null
        && max != null
        && mode.boundLength() > 0
        && Values.isOrderAgreed(type, min, max)) {
      lower = Values.toBytes(type, Bounds.lower(type, min, mode.boundLength()));
      upper =
          Bounds.upper(type, max, mode.boundLength())
              .map(bound -> Values.toBytes(type, bound))
              .orElse(null);
    }
    return new ColumnMetrics(
        sizeBytes, valueCount, nullCount, type.isFloatingPoint() ? nanCount : null, lower, upper);
  }
}
