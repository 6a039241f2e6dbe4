package dev.firn.internal.cli;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.UnaryOperator;

/** A copy of an exception whose stack trace prints the same, but without secrets. */
final class MaskedCause extends Exception {
  private static final long serialVersionUID = 1L;

  private MaskedCause(Throwable original, UnaryOperator<String> hideSecrets, Set<Throwable> seen) {
    super(hideSecrets.apply(original.toString()));
    seen.add(original);
    setStackTrace(original.getStackTrace());
    Throwable cause = original.getCause();
    if (cause != null && !seen.contains(cause)) {
      initCause(new MaskedCause(cause, hideSecrets, seen));
    }
  }

  static MaskedCause of(Throwable original, UnaryOperator<String> hideSecrets) {
    return new MaskedCause(
        original, hideSecrets, Collections.newSetFromMap(new IdentityHashMap<>()));
  }

  @Override
  @SuppressWarnings("OverrideThrowableToString") // The message starts with the original's class.
  public String toString() {
    return String.valueOf(getMessage());
  }
}
