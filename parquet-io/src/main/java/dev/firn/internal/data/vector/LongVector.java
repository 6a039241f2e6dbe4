package dev.firn.internal.data.vector;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * 64-bit slots: longs, times and timestamps in the unit of their type, the raw bits of doubles, and
 * unscaled decimals of up to 18 digits.
 */
public final class LongVector extends ColumnVector {
  private long[] values = {};

  public long get(int row) {
    return values[row];
  }

  /** The backing array, valid until the next append. */
  public long[] values() {
    return values;
  }

  public void append(long value) {
    reserve(1);
    values[size++] = value;
  }

  public void appendLittleEndian(byte[] bytes, int offset, int count) {
    reserve(count);
    ByteBuffer.wrap(bytes, offset, count * Long.BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .asLongBuffer()
        .get(values, size, count);
    size += count;
  }

  @Override
  public LongVector emptyLike() {
    LongVector empty = new LongVector();
    empty.values = new long[size];
    return empty;
  }

  @Override
  void spread(int start, byte[] flags, int rows) {
    reserve(start + rows - size);
    // Once the two meet, the rest are in place.
    for (int row = start + rows - 1, next = size - 1; row > next; row--) {
      int isNull = flags[row - start];
      values[row] = values[Math.max(next, 0)] & (isNull - 1);
      next -= 1 - isNull;
    }
  }

  @Override
  public long heapBytes() {
    return super.heapBytes() + (long) Long.BYTES * values.length;
  }

  @Override
  public long dataBytes() {
    return (long) Long.BYTES * size;
  }

  @Override
  void appendEmpty() {
    append(0);
  }

  @Override
  void copyRange(ColumnVector source, int from, int count) {
    reserve(count);
    System.arraycopy(((LongVector) source).values, from, values, size, count);
  }

  @Override
  void copyRows(ColumnVector source, int[] rows, int from, int count) {
    reserve(count);
    long[] longs = ((LongVector) source).values;
    for (int i = 0; i < count; i++) {
      values[size + i] = longs[rows[from + i]];
    }
  }

  @Override
  long valueBytes() {
    return dataBytes();
  }

  @Override
  void writeValues(ByteBuffer out) {
    out.asLongBuffer().put(values, 0, size);
    out.position(out.position() + Long.BYTES * size);
  }

  @Override
  void readValues(ByteBuffer in, int count) {
    reserve(count);
    in.asLongBuffer().get(values, size, count);
    in.position(in.position() + Long.BYTES * count);
  }

  private void reserve(int count) {
    if (size + count > values.length) {
      values = Arrays.copyOf(values, grow(values.length, size + count));
    }
  }
}
