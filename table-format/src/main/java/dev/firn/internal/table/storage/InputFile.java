package dev.firn.internal.table.storage;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;

/** An open file that is read by position. */
public interface InputFile extends Closeable {
  /** Bytes of the file. */
  record Range(long position, long length) {
    public long end() {
      return position + length;
    }
  }

  String location();

  /** Says what will be read next, so that a store with slow requests can make few of them. */
  default void prefetch(List<Range> ranges) throws IOException {}

  long length() throws IOException;

  /**
   * Reads exactly {@code length} bytes.
   *
   * @throws EOFException if the file ends first
   */
  void readFully(long position, byte[] buffer, int offset, int length) throws IOException;

  /** Reads a range that the file itself has named, and so checks it before it allocates. */
  default byte[] readRange(long position, long length) throws IOException {
    checkRange(position, length);
    byte[] bytes = new byte[(int) length];
    readFully(position, bytes, 0, bytes.length);
    return bytes;
  }

  /** Tells a damaged file from a store that has failed, without a request. */
  default void checkRange(long position, long length) throws IOException {
    if (position < 0
        || length < 0
        || length > Math.min(length() - position, Integer.MAX_VALUE - 16)) {
      throw new EOFException(
          "it is truncated, or names "
              + length
              + " bytes at "
              + position
              + " that it does not have");
    }
  }
}
