package dev.firn.internal.table.manifest;

import java.io.IOException;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/**
 * Inflates blocks into one buffer. Avro's codec asks zlib for 512 bytes at a time, which keeps that
 * out of its fast loop.
 */
final class Inflation {
  private static final int EXPECTED_RATIO = 4;

  private byte[] buffer = new byte[0];

  /** The result lasts until the next call. */
  AvroInput inflate(byte[] deflated) throws IOException {
    Inflater inflater = new Inflater(true);
    try {
      inflater.setInput(deflated);
      int length = 0;
      while (!inflater.finished()) {
        if (length == buffer.length) {
          grow(Math.max(2L * length, (long) EXPECTED_RATIO * deflated.length + 1));
        }
        length += inflater.inflate(buffer, length, buffer.length - length);
        if (length < buffer.length && !inflater.finished()) {
          throw new IOException("a block is damaged");
        }
      }
      return new AvroInput(buffer, 0, length);
    } catch (DataFormatException e) {
      throw new IOException("a block is damaged", e);
    } finally {
      inflater.end();
    }
  }

  private void grow(long wanted) throws IOException {
    long limit = Math.min(Runtime.getRuntime().maxMemory() / 4, Integer.MAX_VALUE / 2);
    if (buffer.length >= limit) {
      throw new IOException("a block holds more than " + limit + " bytes");
    }
    buffer = Arrays.copyOf(buffer, (int) Math.min(wanted, limit));
  }
}
