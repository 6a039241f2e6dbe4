package dev.firn.internal.data.format.parquet.write;

import dev.firn.internal.data.format.parquet.PhysicalTypes;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Optional;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;

/** The statistics of a column chunk's pages, for its footer entry and its column index. */
final class ChunkStatistics {
  private static final int BOUND_LENGTH = 64;

  private final PrimitiveType type;
  private final ColumnIndex index =
      new ColumnIndex(
              new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), BoundaryOrder.UNORDERED)
          .setNull_counts(new ArrayList<>());
  private ValueStatistics total = ValueStatistics.EMPTY;
  private @Nullable Object lastLower;
  private @Nullable Object lastUpper;
  private boolean ascending = true;
  private boolean descending = true;

  ChunkStatistics(PrimitiveType type) {
    this.type = type;
  }

  void addPage(ValueStatistics page) {
    total = total.plus(page);
    index.addToNull_counts(page.nullCount());
    index.addToNull_pages(page.min() == null);
    if (page.min() == null || page.max() == null) {
      index.addToMin_values(ByteBuffer.allocate(0));
      index.addToMax_values(ByteBuffer.allocate(0));
      return;
    }
    Object lower = lower(page.min());
    Object upper = upper(page.max());
    index.addToMin_values(plain(lower));
    index.addToMax_values(plain(upper));
    if (lastLower != null && lastUpper != null) {
      ascending &= Values.compare(lastLower, lower) <= 0 && Values.compare(lastUpper, upper) <= 0;
      descending &= Values.compare(lastLower, lower) >= 0 && Values.compare(lastUpper, upper) >= 0;
    }
    lastLower = lower;
    lastUpper = upper;
  }

  ValueStatistics total() {
    return total;
  }

  /** A chunk with NaN gets no bounds, or engines that rank NaN highest would skip it wrongly. */
  Statistics forFooter() {
    Statistics statistics = new Statistics().setNull_count(total.nullCount());
    Object min = total.min();
    Object max = total.max();
    if (min != null
        && max != null
        && total.nanCount() == 0
        && Values.isOrderAgreed(type, min, max)) {
      statistics.setMin_value(plain(lower(min))).setIs_min_value_exact(lower(min).equals(min));
      statistics.setMax_value(plain(upper(max))).setIs_max_value_exact(upper(max).equals(max));
    }
    return statistics;
  }

  Optional<ColumnIndex> columnIndex() {
    index.setBoundary_order(
        ascending
            ? BoundaryOrder.ASCENDING
            : descending ? BoundaryOrder.DESCENDING : BoundaryOrder.UNORDERED);
    return total.nanCount() == 0 ? Optional.of(index) : Optional.empty();
  }

  /** Parquet wants a zero to be negative in a lower bound, and positive in an upper one. */
  private Object lower(Object min) {
    return min.equals(0.0f)
        ? (Object) (-0.0f)
        : min.equals(0.0) ? (Object) (-0.0) : Bounds.lower(type, min, BOUND_LENGTH);
  }

  private Object upper(Object max) {
    return max.equals(-0.0f)
        ? (Object) 0.0f
        : max.equals(-0.0) ? (Object) 0.0 : Bounds.upper(type, max, BOUND_LENGTH).orElse(max);
  }

  /** Parquet's plain form is the table format's, except for decimals. */
  private ByteBuffer plain(Object value) {
    if (!(value instanceof BigDecimal decimal)) {
      return ByteBuffer.wrap(Values.toBytes(type, value).toArray());
    }
    return ByteBuffer.wrap(
        switch (PhysicalTypes.of(type)) {
          case INT32 ->
              Values.toBytes(PrimitiveType.INT, decimal.unscaledValue().intValueExact()).toArray();
          case INT64 ->
              Values.toBytes(PrimitiveType.LONG, decimal.unscaledValue().longValueExact())
                  .toArray();
          default -> Values.toFixedWidth(decimal, type.byteLength());
        });
  }
}
