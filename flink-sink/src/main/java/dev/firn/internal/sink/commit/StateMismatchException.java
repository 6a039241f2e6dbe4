package dev.firn.internal.sink.commit;

import dev.firn.FirnException;
import dev.firn.internal.table.metadata.TableMetadata;

/** The sink's state does not fit its table, so that going on would lose or duplicate rows. */
final class StateMismatchException extends FirnException {
  private static final long serialVersionUID = 1L;

  StateMismatchException(TableMetadata table, String reason, String choices) {
    super("Refusing to write to " + table.location() + ": " + reason + ". " + choices);
  }
}
