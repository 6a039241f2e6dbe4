package dev.firn.internal.table.storage;

import java.time.Instant;

/**
 * Enough about a file to tell it from a later one of the same name.
 *
 * @param tag what an object store has for that, whose times are only to the second; else empty
 */
public record FileInfo(long length, Instant modified, String tag) {
  public FileInfo(long length, Instant modified) {
    this(length, modified, "");
  }
}
