package dev.firn.internal.ingest.feed;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;

/**
 * The content of a gzip file, which may have several members. The JDK's reader takes a damaged
 * header of a later member for the end of the file, and so would lose the records behind it.
 */
final class GzipMembers extends InputStream {
  private final BufferedInputStream file;
  private InputStream member;

  GzipMembers(BufferedInputStream file) throws IOException {
    this.file = file;
    member = new GzipCompressorInputStream(file);
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int count = member.read(bytes, offset, length);
    while (count < 0 && hasMore()) {
      // A member that has ended holds no resources, and closing it would close the file.
      member = new GzipCompressorInputStream(file);
      count = member.read(bytes, offset, length);
    }
    return count;
  }

  @Override
  public void close() throws IOException {
    member.close();
  }

  /** Allows zeros up to the end, with which some tools fill the last block of a file. */
  private boolean hasMore() throws IOException {
    file.mark(1);
    int next = file.read();
    if (next > 0) {
      file.reset();
      return true;
    }
    while (next == 0) {
      next = file.read();
    }
    if (next > 0) {
      throw new IOException("its gzip data is interrupted by zeros");
    }
    return false;
  }
}
