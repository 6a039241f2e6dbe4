package dev.firn.internal.parquet.read;

import dev.firn.FirnException;
import dev.firn.internal.parquet.PhysicalTypes;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.vector.BoxedValues;
import dev.firn.internal.vector.BytesVector;
import dev.firn.internal.vector.ColumnVector;
import dev.firn.internal.vector.IntVector;
import dev.firn.internal.vector.LongVector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Appends plain-encoded values to a vector, widening them if their column has been widened. */
interface PlainDecoder {
  /**
   * Reads {@code count} values and moves the buffer on.
   *
   * @param first the number of values already read from this page
   */
  void read(ByteBuffer in, int first, int count, ColumnVector vector);

  /** Refuses a column whose values are not exactly values of the wanted type. */
  static PlainDecoder of(SchemaElement stored, PrimitiveType wanted, String name) {
    Type physical = stored.getType();
    boolean isDecimal = stored.getConverted_type() == ConvertedType.DECIMAL;
    boolean usual = physical == PhysicalTypes.of(wanted) && !isDecimal;
    PlainDecoder decoder =
        switch (wanted.kind()) {
          case BOOLEAN -> usual ? PlainDecoder::booleans : null;
          case INT, DATE, FLOAT -> usual ? PlainDecoder::ints : null;
          case LONG -> isDecimal ? null : integers(physical);
          case DOUBLE ->
              usual
                  ? PlainDecoder::longs
                  : physical == Type.FLOAT ? PlainDecoder::floatsAsDoubles : null;
          case TIME, TIMESTAMP, TIMESTAMPTZ ->
              usual && isInMicros(stored) ? PlainDecoder::longs : null;
          case DECIMAL ->
              isDecimal
                      && stored.getScale() == wanted.scale()
                      && stored.getPrecision() <= wanted.precision()
                  ? decimals(stored, wanted)
                  : null;
          default ->
              usual
                      && (physical == Type.BYTE_ARRAY
                          || stored.getType_length() == wanted.byteLength())
                  ? bytes(wanted.byteLength())
                  : null;
        };
    if (decoder == null) {
      throw new FirnException(
          "column '"
              + name
              + "' is stored as "
              + physical
              + (stored.isSetLogicalType() ? " " + stored.getLogicalType() : "")
              + ", which cannot be read as "
              + wanted);
    }
    return decoder;
  }

  private static boolean isInMicros(SchemaElement stored) {
    LogicalType logical = stored.getLogicalType();
    if (logical == null) {
      return stored.getConverted_type() != ConvertedType.TIMESTAMP_MILLIS;
    }
    return (logical.isSetTIMESTAMP() && logical.getTIMESTAMP().getUnit().isSetMICROS())
        || (logical.isSetTIME() && logical.getTIME().getUnit().isSetMICROS());
  }

  private static @Nullable PlainDecoder integers(Type physical) {
    return physical == Type.INT64
        ? PlainDecoder::longs
        : physical == Type.INT32 ? PlainDecoder::intsAsLongs : null;
  }

  private static void booleans(ByteBuffer in, int first, int count, ColumnVector vector) {
    for (int i = first; i < first + count; i++) {
      ((IntVector) vector).append((in.get(in.position() + (i >>> 3)) >>> (i & 7)) & 1);
    }
  }

  private static void ints(ByteBuffer in, int first, int count, ColumnVector vector) {
    for (int i = 0; i < count; i++) {
      ((IntVector) vector).append(in.getInt());
    }
  }

  private static void longs(ByteBuffer in, int first, int count, ColumnVector vector) {
    for (int i = 0; i < count; i++) {
      ((LongVector) vector).append(in.getLong());
    }
  }

  private static void intsAsLongs(ByteBuffer in, int first, int count, ColumnVector vector) {
    for (int i = 0; i < count; i++) {
      ((LongVector) vector).append(in.getInt());
    }
  }

  private static void floatsAsDoubles(ByteBuffer in, int first, int count, ColumnVector vector) {
    for (int i = 0; i < count; i++) {
      ((LongVector) vector).append(Double.doubleToRawLongBits(in.getFloat()));
    }
  }

  /** Values of a fixed length or, given zero, each behind its own. */
  private static PlainDecoder bytes(int fixedLength) {
    return (in, first, count, vector) -> {
      for (int i = 0; i < count; i++) {
        int length = fixedLength > 0 ? fixedLength : in.getInt();
        ((BytesVector) vector).append(in.array(), in.arrayOffset() + skip(in, length), length);
      }
    };
  }

  private static PlainDecoder decimals(SchemaElement stored, PrimitiveType wanted) {
    Type physical = stored.getType();
    PlainDecoder integers = integers(physical);
    if (wanted.precision() <= PrimitiveType.MAX_LONG_PRECISION) {
      if (integers != null) {
        return integers;
      }
    } else if (physical == Type.FIXED_LEN_BYTE_ARRAY
        && stored.getType_length() == wanted.byteLength()) {
      return bytes(wanted.byteLength());
    }
    return (in, first, count, vector) -> {
      for (int i = 0; i < count; i++) {
        BoxedValues.append(vector, wanted, new BigDecimal(unscaled(in, stored), wanted.scale()));
      }
    };
  }

  private static BigInteger unscaled(ByteBuffer in, SchemaElement stored) {
    return switch (stored.getType()) {
      case INT32 -> BigInteger.valueOf(in.getInt());
      case INT64 -> BigInteger.valueOf(in.getLong());
      default -> {
        int length = stored.getType() == Type.BYTE_ARRAY ? in.getInt() : stored.getType_length();
        yield new BigInteger(in.array(), in.arrayOffset() + skip(in, length), length);
      }
    };
  }

  /** Moves past a value, which checks its length, and returns where it started. */
  private static int skip(ByteBuffer in, int length) {
    int start = in.position();
    in.position(start + Objects.checkIndex(length, in.remaining() + 1));
    return start;
  }
}
