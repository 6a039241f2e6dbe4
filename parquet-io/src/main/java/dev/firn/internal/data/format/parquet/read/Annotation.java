package dev.firn.internal.data.format.parquet.read;

import dev.firn.internal.table.schema.Micros;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimeUnit;

/**
 * What a column's logical type, or the converted type of an older writer, says about its numbers.
 *
 * @param precision zero unless it is a decimal
 * @param unitNanos zero unless it is a date, time or timestamp
 */
record Annotation(int precision, int scale, long unitNanos, boolean isUnsigned) {
  private static final Annotation NONE = new Annotation(0, 0, 0, false);
  private static final Annotation UNSIGNED = new Annotation(0, 0, 0, true);
  private static final long MILLI = Micros.PER_MILLI * Micros.NANOS;
  private static final long DAY = Micros.PER_DAY * Micros.NANOS;

  static Annotation of(SchemaElement column) {
    LogicalType logical = column.getLogicalType();
    if (logical != null && logical.isSetDECIMAL()) {
      return new Annotation(
          logical.getDECIMAL().getPrecision(), logical.getDECIMAL().getScale(), 0, false);
    } else if (logical != null && (logical.isSetTIMESTAMP() || logical.isSetTIME())) {
      TimeUnit unit =
          logical.isSetTIME() ? logical.getTIME().getUnit() : logical.getTIMESTAMP().getUnit();
      return inUnits(unit.isSetMILLIS() ? MILLI : unit.isSetMICROS() ? Micros.NANOS : 1);
    } else if (logical != null && logical.isSetDATE()) {
      return inUnits(DAY);
    } else if (logical != null && logical.isSetINTEGER()) {
      return logical.getINTEGER().isIsSigned() ? NONE : UNSIGNED;
    } else if (!column.isSetConverted_type()) {
      return NONE;
    }
    return switch (column.getConverted_type()) {
      case DECIMAL -> new Annotation(column.getPrecision(), column.getScale(), 0, false);
      case DATE -> inUnits(DAY);
      case TIME_MILLIS, TIMESTAMP_MILLIS -> inUnits(MILLI);
      case TIME_MICROS, TIMESTAMP_MICROS -> inUnits(Micros.NANOS);
      case UINT_8, UINT_16, UINT_32, UINT_64 -> UNSIGNED;
      default -> NONE;
    };
  }

  boolean isDecimal() {
    return precision > 0;
  }

  private static Annotation inUnits(long nanos) {
    return new Annotation(0, 0, nanos, false);
  }
}
