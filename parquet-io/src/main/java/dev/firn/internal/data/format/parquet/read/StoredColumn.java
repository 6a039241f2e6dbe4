package dev.firn.internal.data.format.parquet.read;

import dev.firn.FirnException;
import dev.firn.internal.data.format.parquet.decode.PageBytes;
import dev.firn.internal.data.format.parquet.decode.ValueDecoder;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.ByteSink;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.Utf8;
import dev.firn.internal.table.expression.ColumnRange;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Values;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/**
 * A column with one value to a row, and the meaning of its statistics.
 *
 * @param mayHaveNaN as far as the file's manifest tells
 */
record StoredColumn(FileNode node, StoredType type, boolean mayHaveNaN) {
  ColumnChunk chunk(RowGroup group) {
    return group.getColumns().get(node.firstColumn());
  }

  ColumnRange chunkRange(RowGroup group, boolean hasTypeOrder) {
    ColumnMetaData chunk = chunk(group).getMeta_data();
    if (chunk == null || !chunk.isSetStatistics()) {
      return ColumnRange.UNKNOWN;
    }
    Statistics statistics = chunk.getStatistics();
    boolean counted = statistics.isSetNull_count() && statistics.getNull_count() >= 0;
    boolean current = hasTypeOrder && statistics.isSetMin_value();
    // The fields that came first were filled in signed order, whatever the type.
    boolean signed =
        !(ValueDecoder.newVector(node.element()) instanceof BytesVector)
            && !Annotation.of(node.element()).isUnsigned();
    return range(
        !counted || statistics.getNull_count() > 0,
        !statistics.isSetNan_count() || statistics.getNan_count() > 0,
        !counted || statistics.getNull_count() != chunk.getNum_values(),
        current ? statistics.bufferForMin_value() : signed ? statistics.bufferForMin() : null,
        current ? statistics.bufferForMax_value() : signed ? statistics.bufferForMax() : null);
  }

  ColumnRange pageRange(ColumnIndex index, int page) {
    boolean allNull = index.getNull_pages().get(page);
    boolean counted = page < index.getNull_countsSize() && index.getNull_counts().get(page) >= 0;
    // Writers that took no statistics have called every page null, with a count of -1.
    if (allNull
        && index.isSetNull_counts()
        && (!counted || index.getNull_counts().get(page) == 0)) {
      return ColumnRange.UNKNOWN;
    }
    return range(
        allNull || !counted || index.getNull_counts().get(page) > 0,
        page >= index.getNan_countsSize() || index.getNan_counts().get(page) > 0,
        !allNull,
        allNull ? null : index.getMin_values().get(page),
        allNull ? null : index.getMax_values().get(page));
  }

  /**
   * The plain bytes of the only stored value that reads as this one, where that is simple to say.
   */
  Optional<byte[]> plainBytes(Object value) {
    PrimitiveType wanted = type.wanted();
    Type physical = node.element().getType();
    if (wanted.isFloatingPoint() || physical == Type.BOOLEAN) {
      return Optional.empty();
    }
    if (value instanceof BigDecimal decimal) {
      int width = ValueDecoder.width(node.element());
      if (decimal.unscaledValue().bitLength() >= Byte.SIZE * width) {
        return Optional.empty();
      }
      return Optional.of(
          physical == Type.FIXED_LEN_BYTE_ARRAY
              ? Values.toFixedWidth(decimal, width)
              : Values.toBytes(PrimitiveType.LONG, decimal.unscaledValue().longValue())
                  .prefix(width)
                  .toArray());
    }
    return type.conversion() == null
        ? Optional.of(Values.toBytes(wanted, value).toArray())
        : Optional.empty();
  }

  private ColumnRange range(
      boolean mayHaveNull,
      boolean countedNaN,
      boolean mayHaveValue,
      @Nullable ByteBuffer min,
      @Nullable ByteBuffer max) {
    Object lower = bound(min);
    Object upper = bound(max);
    boolean trusted =
        !Values.isNaN(lower)
            && !Values.isNaN(upper)
            && (lower == null || upper == null || Values.compare(lower, upper) <= 0);
    return new ColumnRange(
        mayHaveNull,
        mayHaveValue && mayHaveNaN && countedNaN,
        mayHaveValue,
        trusted ? lower : null,
        trusted ? upper : null);
  }

  /** Null for bytes that are no value, such as those that a writer has cut short. */
  private @Nullable Object bound(@Nullable ByteBuffer stored) {
    Type physical = node.element().getType();
    if (stored == null || physical == Type.INT96) {
      return null;
    }
    byte[] bytes = Bytes.copyOf(stored).toArray();
    ByteSink plain = new ByteSink();
    if (physical == Type.BYTE_ARRAY) {
      plain.writeInt(bytes.length);
    } else if (bytes.length != Math.max(1, ValueDecoder.width(node.element()))) {
      return null;
    }
    plain.write(bytes, 0, bytes.length);
    ColumnVector vector = ColumnVector.of(type.wanted());
    try {
      type.read(
          ValueDecoder.of(
              Encoding.PLAIN, node.element(), new PageBytes(plain.array(), 0, plain.size())),
          1,
          ValueDecoder.newVector(node.element()),
          vector);
    } catch (IOException | FirnException | NumberFormatException e) {
      return null;
    }
    return type.wanted().equals(PrimitiveType.STRING) && !Utf8.isValid((BytesVector) vector, 0, 1)
        ? null
        : BoxedValues.get(vector, type.wanted(), 0);
  }
}
