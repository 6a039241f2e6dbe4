package dev.firn.internal.parquet.read;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Decodes Parquet's hybrid of run-length encoding and bit packing. */
final class HybridDecoder {
  private HybridDecoder() {}

  /** Reads {@code count} values from the buffer's position on. */
  static void decode(ByteBuffer in, int bitWidth, int[] values, int count) throws IOException {
    if (bitWidth < 0 || bitWidth > Integer.SIZE) {
      throw new IOException("a page has the bit width " + bitWidth);
    }
    int next = 0;
    while (next < count) {
      long header = readVarint(in);
      boolean packed = (header & 1) == 1;
      int end = (int) Math.min(count, next + (packed ? (header >>> 1) * 8 : header >>> 1));
      if (packed) {
        unpack(in, bitWidth, values, next, end);
      } else {
        int value = 0;
        for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
          value |= (in.get() & 0xff) << shift;
        }
        Arrays.fill(values, next, end, value);
      }
      next = end;
    }
  }

  private static void unpack(ByteBuffer in, int bitWidth, int[] values, int from, int to) {
    long mask = (1L << bitWidth) - 1;
    long bits = 0;
    int available = 0;
    for (int i = from; i < to; i++) {
      for (; available < bitWidth; available += Byte.SIZE) {
        bits |= (in.get() & 0xffL) << available;
      }
      values[i] = (int) (bits & mask);
      bits >>>= bitWidth;
      available -= bitWidth;
    }
  }

  private static long readVarint(ByteBuffer in) throws IOException {
    long value = 0;
    for (int shift = 0; shift < Integer.SIZE; shift += 7) {
      byte next = in.get();
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new IOException("a run is longer than any page");
  }
}
