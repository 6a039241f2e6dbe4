package dev.firn.internal.data.vector;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Lists whose elements lie end to end in one vector; a null list has none. As in Parquet, a map is
 * a list of key and value structs.
 */
public final class ListVector extends ColumnVector {
  private final ColumnVector elements;
  private int[] offsets = {0};

  ListVector(ColumnVector elements) {
    this.elements = elements;
  }

  public ColumnVector elements() {
    return elements;
  }

  /** Where a row starts in {@link #elements}, which is where the one before it ends. */
  public int offset(int row) {
    return offsets[row];
  }

  public int length(int row) {
    return offsets[row + 1] - offsets[row];
  }

  /** Appends a list of the next {@code length} elements, which the caller appends. */
  public void append(int length) {
    reserve(1);
    offsets[size + 1] = offsets[size] + length;
    size++;
  }

  /** Makes the last list one element longer. */
  public void extendLast() {
    offsets[size]++;
  }

  @Override
  public ListVector emptyLike() {
    ListVector empty = new ListVector(elements.emptyLike());
    empty.offsets = new int[size + 1];
    return empty;
  }

  @Override
  boolean isConsistent() {
    return offsets[0] == 0 && offsets[size] == elements.size() && elements.isConsistent();
  }

  @Override
  public void truncate(int rows) {
    super.truncate(rows);
    elements.truncate(offsets[rows]);
  }

  @Override
  public void clear() {
    super.clear();
    elements.clear();
  }

  @Override
  public long heapBytes() {
    return super.heapBytes() + (long) Integer.BYTES * offsets.length + elements.heapBytes();
  }

  @Override
  public long dataBytes() {
    return (long) Integer.BYTES * size + elements.dataBytes();
  }

  @Override
  void appendEmpty() {
    append(0);
  }

  @Override
  void copyRange(ColumnVector source, int from, int count) {
    ListVector other = (ListVector) source;
    reserve(count);
    int first = other.offsets[from];
    for (int i = 1; i <= count; i++) {
      offsets[size + i] = other.offsets[from + i] - first + offsets[size];
    }
    elements.appendRange(other.elements, first, other.offsets[from + count] - first);
  }

  @Override
  void copyRows(ColumnVector source, int[] rows, int from, int count) {
    ListVector other = (ListVector) source;
    reserve(count);
    for (int i = 0; i < count; i++) {
      int row = rows[from + i];
      elements.appendRange(other.elements, other.offset(row), other.length(row));
      offsets[size + i + 1] = offsets[size + i] + other.length(row);
    }
  }

  @Override
  long valueBytes() {
    return (long) Integer.BYTES * size + elements.serializedBytes();
  }

  @Override
  void writeValues(ByteBuffer out) {
    writeEnds(out, offsets);
    elements.writeTo(out);
  }

  @Override
  void readValues(ByteBuffer in, int count) {
    reserve(count);
    readEnds(in, offsets, count);
    elements.appendFrom(in);
  }

  private void reserve(int count) {
    if (size + count >= offsets.length) {
      offsets = Arrays.copyOf(offsets, grow(offsets.length, size + count + 1));
    }
  }
}
