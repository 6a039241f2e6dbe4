package dev.firn.internal.table.storage;

import java.io.EOFException;

/** A file that has been read into memory, and so needs no closing. */
public final class BytesFile implements InputFile {
  private final String location;
  private final byte[] content;

  public BytesFile(String location, byte[] content) {
    this.location = location;
    this.content = content;
  }

  @Override
  public String location() {
    return location;
  }

  @Override
  public long length() {
    return content.length;
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int length) throws EOFException {
    if (length > content.length - position) {
      throw new EOFException(location + " ends before byte " + (position + length));
    }
    System.arraycopy(content, (int) position, buffer, offset, length);
  }

  @Override
  public void close() {}
}
