package dev.firn.internal.ingest.decode;

import dev.firn.internal.ingest.message.BadRecord;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.table.schema.PrimitiveType;

/** Refusals of a value that its column cannot hold, each with what would let it in. */
public final class Misfits {
  private Misfits() {}

  public static BadRecord needing(
      PrimitiveType type, CheckedColumn column, Object value, String cause) {
    return new BadRecord(text(column, value, cause), new BadRecord.NewType(column.name(), type));
  }

  /** A declared column of type string takes a value of any kind. */
  public static BadRecord needingText(CheckedColumn column, Object value, String cause) {
    return needing(PrimitiveType.STRING, column, value, cause);
  }

  static BadRecord advising(String advice, CheckedColumn column, Object value, String cause) {
    return new BadRecord(text(column, value, cause), advice);
  }

  private static String text(CheckedColumn column, Object value, String cause) {
    return String.valueOf(column.misfit(value, cause).getMessage());
  }
}
