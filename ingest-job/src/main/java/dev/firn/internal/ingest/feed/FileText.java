package dev.firn.internal.ingest.feed;

import dev.firn.FirnException;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.ReadFailure;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.text.Text;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;

/** The text of a file in UTF-8, although it may be gzipped or in UTF-16. */
final class FileText implements Closeable {
  private static final int MAX_READ_BYTES = 1 << 20;

  private final String location;
  private final InputFile file;
  private final InputStream in;

  FileText(Storage storage, String location) throws IOException {
    this.location = location;
    file = storage.open(location);
    try {
      BufferedInputStream raw = new BufferedInputStream(stream(file), MAX_READ_BYTES);
      InputStream plain =
          firstBytes(raw) == 0x1f8b ? new BufferedInputStream(new GzipMembers(raw)) : raw;
      in = Text.utf8(plain);
    } catch (IOException e) {
      file.close();
      throw unreadable(e);
    }
  }

  /** Returns how many bytes it has read, or -1 at the end. */
  int read(byte[] bytes, int offset, int length) {
    try {
      return in.read(bytes, offset, length);
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  @Override
  public void close() throws IOException {
    try (file) {
      in.close();
    }
  }

  private FirnException unreadable(IOException cause) {
    return cause instanceof CharacterCodingException
        ? new FirnException(
            "Cannot read "
                + location
                + ": it is not in the encoding that its byte-order mark names",
            cause)
        : ReadFailure.of(location, cause);
  }

  private static int firstBytes(InputStream in) throws IOException {
    in.mark(2);
    int bytes = in.read() << 8 | in.read();
    in.reset();
    return bytes;
  }

  private static InputStream stream(InputFile file) throws IOException {
    long length = file.length();
    return new InputStream() {
      private long position;

      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
      }

      @Override
      public int read(byte[] bytes, int offset, int wanted) throws IOException {
        int count = (int) Math.min(Math.min(wanted, MAX_READ_BYTES), length - position);
        if (count == 0) {
          return wanted == 0 ? 0 : -1;
        }
        file.readFully(position, bytes, offset, count);
        position += count;
        return count;
      }
    };
  }
}
