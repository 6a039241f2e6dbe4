package dev.firn.internal.data.format.parquet.decode;

import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.LongVector;
import java.io.IOException;

/** Decodes DELTA_BINARY_PACKED: blocks of differences, bit-packed in miniblocks. */
final class DeltaDecoder implements ValueDecoder {
  private final PageBytes in;
  private final int miniblocks;
  private final int miniblockValues;
  private long valuesLeft;
  private long value;
  private boolean started;
  private long minDelta;
  private PageBytes widths;
  private int bitWidth;
  private int leftInMiniblock;
  private long nextBit;

  DeltaDecoder(PageBytes in) throws IOException {
    this.in = in;
    long blockValues = in.readVarint();
    long count = in.readVarint();
    if (count <= 0
        || blockValues < count
        || blockValues > Integer.MAX_VALUE
        || blockValues % (count * Byte.SIZE) != 0) {
      throw new IOException(
          "a page has blocks of " + blockValues + " values in " + count + " parts");
    }
    miniblocks = (int) count;
    miniblockValues = (int) (blockValues / count);
    valuesLeft = in.readVarint();
    value = in.readZigZag();
    widths = in.slice(0);
  }

  /** Moves past a run of encoded numbers, and returns a decoder for them. */
  static DeltaDecoder split(PageBytes in) throws IOException {
    DeltaDecoder decoder = new DeltaDecoder(new PageBytes(in.array, in.position, in.remaining()));
    DeltaDecoder skipper = new DeltaDecoder(in);
    for (long left = skipper.valuesLeft - 1; left > 0; left -= skipper.miniblockValues) {
      skipper.startMiniblock();
    }
    return decoder;
  }

  @Override
  public void read(int count, ColumnVector vector) throws IOException {
    for (int i = 0; i < count; i++) {
      // Sums wrap around, so the low half of the long is right for an int too.
      if (vector instanceof IntVector ints) {
        ints.append((int) next());
      } else {
        ((LongVector) vector).append(next());
      }
    }
  }

  long next() throws IOException {
    if (valuesLeft-- <= 0) {
      throw new IOException("a page ends before its values do");
    }
    if (!started) {
      started = true;
      return value;
    }
    if (leftInMiniblock == 0) {
      startMiniblock();
    }
    leftInMiniblock--;
    long delta = in.bitsAt(nextBit);
    if (bitWidth > Integer.SIZE) {
      delta = (delta & 0xffffffffL) | in.bitsAt(nextBit + Integer.SIZE) << Integer.SIZE;
    }
    nextBit += bitWidth;
    value += minDelta + (bitWidth == Long.SIZE ? delta : delta & ((1L << bitWidth) - 1));
    return value;
  }

  private void startMiniblock() throws IOException {
    if (widths.remaining() == 0) {
      minDelta = in.readZigZag();
      widths = in.slice(miniblocks);
    }
    bitWidth = widths.readByte();
    if (bitWidth > Long.SIZE) {
      throw new IOException("a page has the bit width " + bitWidth);
    }
    // Some writers leave out the padding of the last miniblock.
    long bytes = Math.min((long) miniblockValues / Byte.SIZE * bitWidth, in.remaining());
    leftInMiniblock = bitWidth == 0 ? miniblockValues : (int) (bytes * Byte.SIZE / bitWidth);
    if (leftInMiniblock == 0) {
      throw new IOException("a page ends before its values do");
    }
    nextBit = (long) in.take(bytes) * Byte.SIZE;
  }
}
