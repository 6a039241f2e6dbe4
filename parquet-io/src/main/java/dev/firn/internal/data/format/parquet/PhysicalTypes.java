package dev.firn.internal.data.format.parquet;

import dev.firn.internal.table.schema.PrimitiveType;
import java.util.UUID;
import org.apache.parquet.format.Type;

/** How Parquet stores each primitive type, as the table specification prescribes. */
public final class PhysicalTypes {
  /** The first and last four bytes of a file, {@code PAR1}, read as a little-endian int. */
  public static final int MAGIC = 0x31524150;

  private static final int MAX_INT_PRECISION = 9;

  private PhysicalTypes() {}

  public static Type of(PrimitiveType type) {
    return switch (type.kind()) {
      case BOOLEAN -> Type.BOOLEAN;
      case INT, DATE -> Type.INT32;
      case LONG, TIME, TIMESTAMP, TIMESTAMPTZ, TIMESTAMP_NS, TIMESTAMPTZ_NS -> Type.INT64;
      case FLOAT -> Type.FLOAT;
      case DOUBLE -> Type.DOUBLE;
      case DECIMAL ->
          type.precision() <= MAX_INT_PRECISION
              ? Type.INT32
              : type.precision() <= PrimitiveType.MAX_LONG_PRECISION
                  ? Type.INT64
                  : Type.FIXED_LEN_BYTE_ARRAY;
      case UUID, FIXED -> Type.FIXED_LEN_BYTE_ARRAY;
      default -> Type.BYTE_ARRAY;
    };
  }

  /** The bits that levels or dictionary ids up to {@code max} need. */
  public static int bitWidth(int max) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(max);
  }
}
