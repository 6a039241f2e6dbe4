package dev.firn.internal.maintenance.compaction;

import dev.firn.FirnException;
import java.nio.file.NoSuchFileException;

/** One file of a group cannot be read, and the others could be rewritten without it. */
public final class UnreadableInputException extends FirnException {
  private static final long serialVersionUID = 1L;

  private final String location;

  public UnreadableInputException(String location, Exception cause) {
    super(
        cause instanceof NoSuchFileException missing
            ? "The file " + missing.getFile() + " does not exist"
            : cause instanceof FirnException
                ? String.valueOf(cause.getMessage())
                : "Cannot read " + location + ": " + cause,
        cause);
    this.location = location;
  }

  public String location() {
    return location;
  }
}
