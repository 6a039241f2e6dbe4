package dev.firn.internal.benchmarks;

import java.io.Serializable;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;

/** Consumes every field of every row, down to the bytes of its strings. */
final class Checksum extends RichFlatMapFunction<RowData, Long> {
  private static final long serialVersionUID = 1L;
  private static final AtomicReference<Total> TOTAL = new AtomicReference<>(new Total(0, 0));

  /** The number of rows, and a hash of their values that ignores the order of rows. */
  record Total(long rows, long hash) {}

  /** A type, in a form that is quick to ask. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Kind(LogicalTypeRoot root, Kind[] parts) implements Serializable {
    static Kind of(LogicalType type) {
      return new Kind(
          type.getTypeRoot(), type.getChildren().stream().map(Kind::of).toArray(Kind[]::new));
    }
  }

  private final Kind type;
  private final boolean isEvent;
  private long rows;
  private long sum;

  private Checksum(RowType type) {
    this.type = Kind.of(type);
    isEvent = type.equals(Events.ROW_TYPE);
  }

  static void consume(DataStream<RowData> stream, RowType type) {
    stream.flatMap(new Checksum(type)).sinkTo(new DiscardingSink<>());
  }

  /** What the jobs since the last call have seen. */
  static Total take() {
    return TOTAL.getAndSet(new Total(0, 0));
  }

  @Override
  public void flatMap(RowData row, Collector<Long> nothing) {
    sum += isEvent ? hashEvent(row) : hashRow(row, type);
    rows++;
  }

  @Override
  public void close() {
    TOTAL.updateAndGet(total -> new Total(total.rows() + rows, total.hash() + sum));
  }

  /** Spelled out, as the code is that Flink SQL generates. */
  private static long hashEvent(RowData row) {
    long hash = mix(mix(row.getLong(0), hashTime(row.getTimestamp(1, 6))), row.getLong(2));
    for (int field = 3; field <= 6; field++) {
      hash = mix(hash, row.getString(field).hashCode());
    }
    hash = mix(mix(hash, Double.doubleToRawLongBits(row.getDouble(7))), row.getInt(8));
    hash = mix(mix(hash, row.getBoolean(9) ? 1 : 0), row.getDecimal(10, 12, 2).toUnscaledLong());
    return mix(hash, row.isNullAt(11) ? 0 : row.getString(11).hashCode());
  }

  private static long hashRow(RowData row, Kind type) {
    long hash = 0;
    for (int i = 0; i < type.parts.length; i++) {
      hash = mix(hash, row.isNullAt(i) ? -1 : hashField(row, i, type.parts[i]));
    }
    return hash;
  }

  private static long hashField(RowData row, int i, Kind type) {
    return switch (type.root) {
      case BOOLEAN -> row.getBoolean(i) ? 1 : 0;
      case INTEGER -> row.getInt(i);
      case BIGINT -> row.getLong(i);
      case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(i));
      case VARCHAR -> row.getString(i).hashCode();
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> hashTime(row.getTimestamp(i, 6));
      case ROW -> hashRow(row.getRow(i, type.parts.length), type);
      case ARRAY -> hashArray(row.getArray(i), type.parts[0]);
      case MAP -> {
        MapData map = row.getMap(i);
        yield mix(
            hashArray(map.keyArray(), type.parts[0]), hashArray(map.valueArray(), type.parts[1]));
      }
      default -> throw new IllegalArgumentException("No workload has the type " + type.root);
    };
  }

  /** Of strings or rows. */
  private static long hashArray(ArrayData array, Kind element) {
    long hash = 0;
    for (int i = 0; i < array.size(); i++) {
      hash =
          mix(
              hash,
              element.root == LogicalTypeRoot.ROW
                  ? hashRow(array.getRow(i, element.parts.length), element)
                  : array.getString(i).hashCode());
    }
    return hash;
  }

  private static long hashTime(TimestampData time) {
    return mix(time.getMillisecond(), time.getNanoOfMillisecond());
  }

  private static long mix(long hash, long value) {
    return Long.rotateLeft((hash + value) * 0x9E3779B97F4A7C15L, 29);
  }
}
