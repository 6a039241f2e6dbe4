package dev.firn.internal.table.catalog;

import dev.firn.FirnException;

/** A commit was not applied because the table changed first. It may be prepared and tried again. */
public final class CommitConflictException extends FirnException {
  private static final long serialVersionUID = 1L;

  public CommitConflictException(String message) {
    super(message);
  }
}
