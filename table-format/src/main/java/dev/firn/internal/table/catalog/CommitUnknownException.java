package dev.firn.internal.table.catalog;

import dev.firn.FirnException;

/** A commit may or may not have been applied, so no file that it names may be deleted. */
public final class CommitUnknownException extends FirnException {
  private static final long serialVersionUID = 1L;

  public CommitUnknownException(String message) {
    super(message);
  }

  public CommitUnknownException(String message, Throwable cause) {
    super(message, cause);
  }
}
