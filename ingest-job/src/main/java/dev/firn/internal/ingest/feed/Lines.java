package dev.firn.internal.ingest.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.storage.InputFile;
import dev.firn.internal.storage.Storage;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.zip.CRC32C;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/** The lines of a file, which may be gzipped or in UTF-16, with a checksum of those so far. */
final class Lines implements Closeable {
  private static final int BUFFER_BYTES = 1 << 20;
  private static final int MAX_LINE_BYTES = 256 << 20;

  private final Log log;
  private final InputFile file;
  private final InputStream in;
  private final CRC32C checksum = new CRC32C();
  private byte[] buffer = new byte[BUFFER_BYTES];
  private int start;
  private int end;
  private boolean afterReturn;
  private long number = 1;

  Lines(Storage storage, Log log) throws IOException {
    this.log = log;
    file = storage.open(log.topic());
    try {
      InputStream raw = new BufferedInputStream(stream(file));
      InputStream plain =
          firstBytes(raw) == 0x1f8b
              ? new BufferedInputStream(new GZIPInputStream(raw, 1 << 16))
              : raw;
      int mark = firstBytes(plain);
      in =
          mark == 0xfffe || mark == 0xfeff
              ? ReaderInputStream.builder()
                  .setReader(new InputStreamReader(plain, StandardCharsets.UTF_16.newDecoder()))
                  .setCharset(UTF_8)
                  .get()
              : plain;
    } catch (IOException e) {
      file.close();
      throw unreadable(e);
    }
  }

  /** That of the next line. */
  Position position() {
    return new Position(number, Long.toHexString(checksum.getValue()));
  }

  /** Null at the end. A line ends at LF, CRLF or CR. */
  @Nullable Message next() throws IOException {
    if (afterReturn && (start < end || fill()) && buffer[start] == '\n') {
      start++;
    }
    int length = 0;
    do {
      while (start + length < end
          && buffer[start + length] != '\n'
          && buffer[start + length] != '\r') {
        length++;
      }
    } while (start + length == end && fill());
    if (start == end) {
      return null;
    }
    byte[] line = Arrays.copyOfRange(buffer, start, start + length);
    afterReturn = start + length < end && buffer[start + length] == '\r';
    start = Math.min(end, start + length + 1);
    checksum.update(line);
    checksum.update('\n');
    return Message.line(log, number++, line);
  }

  @Override
  public void close() throws IOException {
    try (file) {
      in.close();
    }
  }

  private boolean fill() {
    if (end - start >= MAX_LINE_BYTES) {
      throw new Refusal("Cannot ingest " + log.at(number) + ", which is longer than 256 MB");
    }
    if (start > 0) {
      System.arraycopy(buffer, start, buffer, 0, end - start);
      end -= start;
      start = 0;
    } else if (end == buffer.length) {
      buffer = Arrays.copyOf(buffer, 2 * buffer.length);
    }
    try {
      int count = in.read(buffer, end, buffer.length - end);
      end += Math.max(0, count);
      return count >= 0;
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private FirnException unreadable(IOException cause) {
    return new FirnException(
        "Cannot read "
            + log
            + " from line "
            + number
            + " on: "
            + (cause instanceof CharacterCodingException ? "it is not valid UTF-16" : cause),
        cause);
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
        int count = Math.min(wanted, available());
        if (count == 0) {
          return wanted == 0 ? 0 : -1;
        }
        file.readFully(position, bytes, offset, count);
        position += count;
        return count;
      }

      /** A gzip stream looks for a further member only if this says that there is more. */
      @Override
      public int available() {
        return (int) Math.min(BUFFER_BYTES, length - position);
      }
    };
  }
}
