package dev.firn.internal.commit;

import dev.firn.FirnException;

/** Another commit has made a change impossible, so that trying it again would not help. */
public final class StaleChangeException extends FirnException {
  private static final long serialVersionUID = 1L;

  StaleChangeException(String message) {
    super(message);
  }
}
