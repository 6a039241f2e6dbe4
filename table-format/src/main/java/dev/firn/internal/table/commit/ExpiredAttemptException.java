package dev.firn.internal.table.commit;

import dev.firn.FirnException;

/**
 * The cause of a {@link CommitUnknownException} that no retry can settle. A retry in a new process
 * would not even know of the doubt, so there must be none.
 */
public final class ExpiredAttemptException extends FirnException {
  private static final long serialVersionUID = 1L;

  ExpiredAttemptException() {
    super(
        "its outcome was unknown, and the snapshot that would tell has expired. Check the table's rows before you repeat the change");
  }
}
