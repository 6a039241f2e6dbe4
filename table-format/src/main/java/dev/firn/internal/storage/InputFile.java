package dev.firn.internal.storage;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;

/** An open file that is read by position. */
public interface InputFile extends Closeable {
  String location();

  long length() throws IOException;

  /**
   * Reads exactly {@code length} bytes.
   *
   * @throws EOFException if the file ends first
   */
  void readFully(long position, byte[] buffer, int offset, int length) throws IOException;
}
