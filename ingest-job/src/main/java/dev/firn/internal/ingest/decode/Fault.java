package dev.firn.internal.ingest.decode;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.BadRecord;
import dev.firn.internal.sink.plan.WriterLimits;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Why a record cannot be stored. It is kept in place of the exception, which is far larger.
 *
 * @param remedy null if only its producer can correct the record
 */
public record Fault(String cause, BadRecord.@Nullable Remedy remedy) {
  public static Fault of(FirnException failure) {
    String cause = requireNonNull(failure.getMessage());
    if (failure instanceof BadRecord bad) {
      return new Fault(cause, bad.remedy());
    }
    return cause.contains("option '" + WriterLimits.MAX_ROW_SIZE + "'")
        ? new Fault(cause, new BadRecord.Advice("Raise --max-message-size, which sets that option"))
        : new Fault(cause, null);
  }

  public Fault advising(String advice) {
    return new Fault(cause, new BadRecord.Advice(advice));
  }

  /** Whether it is a value of this column, or of one within it. The name is in lower case. */
  public boolean isOf(String column) {
    String text = cause.toLowerCase(Locale.ROOT);
    return text.startsWith("column '" + column + "'") || text.startsWith("column '" + column + ".");
  }
}
