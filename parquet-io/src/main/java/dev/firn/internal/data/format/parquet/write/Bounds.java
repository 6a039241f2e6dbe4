package dev.firn.internal.data.format.parquet.write;

import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.PrimitiveType;
import java.util.Arrays;
import java.util.Optional;

/** Shortens the extremes of strings and binary to bounds that still enclose them. */
final class Bounds {
  private Bounds() {}

  /** At most {@code length} code points or bytes that sort no higher than the value. */
  static Object lower(PrimitiveType type, Object value, int length) {
    return switch (type.kind()) {
      case STRING -> text(codePoints(value, length));
      case BINARY -> ((Bytes) value).prefix(length);
      default -> value;
    };
  }

  /** At most {@code length} code points or bytes that sort no lower than the value, if any do. */
  static Optional<Object> upper(PrimitiveType type, Object value, int length) {
    Object prefix = lower(type, value, length);
    if (prefix.equals(value)) {
      return Optional.of(value);
    }
    return prefix instanceof Bytes bytes
        ? increment(bytes.toArray())
        : increment(codePoints(prefix, length));
  }

  private static String text(int[] codePoints) {
    return new String(codePoints, 0, codePoints.length);
  }

  private static int[] codePoints(Object text, int limit) {
    return ((String) text).codePoints().limit(limit).toArray();
  }

  private static Optional<Object> increment(byte[] bytes) {
    for (int i = bytes.length - 1; i >= 0; i--) {
      if (++bytes[i] != 0) {
        return Optional.of(Bytes.copyOf(bytes, 0, i + 1));
      }
    }
    return Optional.empty();
  }

  private static Optional<Object> increment(int[] codePoints) {
    for (int i = codePoints.length - 1; i >= 0; i--) {
      if (codePoints[i] < Character.MAX_CODE_POINT) {
        codePoints[i] =
            codePoints[i] + 1 == Character.MIN_SURROGATE
                ? Character.MAX_SURROGATE + 1
                : codePoints[i] + 1;
        return Optional.of(text(Arrays.copyOf(codePoints, i + 1)));
      }
    }
    return Optional.empty();
  }
}
