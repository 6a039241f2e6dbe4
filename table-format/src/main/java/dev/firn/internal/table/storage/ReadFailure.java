package dev.firn.internal.table.storage;

import dev.firn.FirnException;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;

/** The error for whatever goes wrong while a file is decoded. */
public final class ReadFailure {
  private ReadFailure() {}

  /** Names the file, or whatever else held the bytes. */
  public static FirnException of(String location, Exception cause) {
    return new FirnException("Cannot read " + location + ": " + reason(cause), cause);
  }

  /** The store's answer that a file is missing, whether a reader has wrapped it or not. */
  public static Optional<NoSuchFileException> missingFile(Exception failure) {
    return (failure instanceof FirnException ? failure.getCause() : failure)
            instanceof NoSuchFileException missing
        ? Optional.of(missing)
        : Optional.empty();
  }

  private static String reason(Exception cause) {
    if (cause.getMessage() != null
        && (cause instanceof FirnException
            || cause instanceof IOException
            || cause instanceof UncheckedIOException)) {
      return cause.getMessage();
    }
    // Damage can show up in a decoder as an index out of bounds, and the like.
    return cause instanceof EOFException ? "it is truncated" : "it may be damaged (" + cause + ")";
  }
}
