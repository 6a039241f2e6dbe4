package dev.firn.internal.ingest.message;

import dev.firn.FirnException;
import dev.firn.internal.table.schema.PrimitiveType;

/**
 * A record cannot be stored, but could be after a change to the job or the table. A record that
 * only its producer can correct causes a plain {@link FirnException}.
 */
public final class BadRecord extends FirnException {
  private static final long serialVersionUID = 1L;

  /** What would let the record in. */
  public sealed interface Remedy {}

  /** A sentence that says what to do. */
  public record Advice(String text) implements Remedy {}

  /** Another type for a column. How to get it depends on the table. */
  public record NewType(String column, PrimitiveType type) implements Remedy {}

  private final transient Remedy remedy;

  public BadRecord(String cause, Remedy remedy) {
    super(cause);
    this.remedy = remedy;
  }

  public BadRecord(String cause, String advice) {
    this(cause, new Advice(advice));
  }

  public Remedy remedy() {
    return remedy;
  }
}
