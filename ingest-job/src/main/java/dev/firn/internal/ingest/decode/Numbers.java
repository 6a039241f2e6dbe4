package dev.firn.internal.ingest.decode;

import dev.firn.internal.schema.Type;
import dev.firn.internal.sink.input.CheckedColumn;
import java.math.BigDecimal;

/** Appends a number to a column of any type that holds it exactly. */
public final class Numbers {
  private Numbers() {}

  public static void append(CheckedColumn column, long value, Times times) {
    switch (column.type.kind()) {
      case LONG -> column.appendLong(value);
      case INT -> {
        if (value != (int) value) {
          throw column.misfit(value, "it is out of range");
        }
        column.appendInt((int) value);
      }
      case FLOAT, DOUBLE -> {
        // The greatest long comes back from a double that is greater still.
        if ((long) (double) value != value || value == Long.MAX_VALUE) {
          throw column.misfit(value, "it would have to be rounded");
        }
        append(column, (double) value);
      }
      case DECIMAL -> column.appendDecimal(BigDecimal.valueOf(value));
      case TIMESTAMP, TIMESTAMPTZ, TIMESTAMP_NS, TIMESTAMPTZ_NS -> times.appendEpoch(column, value);
      default -> throw column.misfit(value, "it is a number");
    }
  }

  /** For a column that is not one of floating point. */
  public static void append(CheckedColumn column, BigDecimal value, Times times) {
    switch (column.type.kind()) {
      case INT, LONG -> {
        try {
          append(column, value.longValueExact(), times);
        } catch (ArithmeticException e) {
          throw column.misfit(value, isWhole(value) ? "it is out of range" : "it is not whole");
        }
      }
      case DECIMAL -> column.appendDecimal(value);
      case TIMESTAMP, TIMESTAMPTZ, TIMESTAMP_NS, TIMESTAMPTZ_NS -> times.appendEpoch(column, value);
      default -> throw column.misfit(value, "it is a number");
    }
  }

  /** For a column of floating point. */
  public static void append(CheckedColumn column, double value) {
    if (column.type.kind() == Type.Kind.DOUBLE) {
      column.appendLong(Double.doubleToRawLongBits(value));
    } else if (fitsFloat(value)) {
      column.appendInt(Float.floatToRawIntBits((float) value));
    } else {
      throw column.misfit(value, "it would have to be rounded");
    }
  }

  /** A float that prints as the same digits counts, or not even 0.1 would. */
  public static boolean fitsFloat(double value) {
    return (float) value == value
        || Double.compare(Double.parseDouble(Float.toString((float) value)), value) == 0;
  }

  public static boolean isWhole(BigDecimal value) {
    return value.stripTrailingZeros().scale() <= 0;
  }
}
