package dev.firn.internal.data.vector;

import java.util.List;

/** Gives a row bytes that equal another's exactly if their values in some primitive columns do. */
public final class KeyEncoder {
  private final ByteSink key = new ByteSink();

  /** Returns the length of the key, which is in {@link #bytes} until the next call. */
  public int encode(List<ColumnVector> columns, int row) {
    key.clear();
    for (int i = 0; i < columns.size(); i++) {
      ColumnVector column = columns.get(i);
      key.write(column.nullBit(row));
      if (column instanceof IntVector ints) {
        key.writeInt(ints.get(row));
      } else if (column instanceof LongVector longs) {
        key.writeInt((int) longs.get(row));
        key.writeInt((int) (longs.get(row) >>> 32));
      } else {
        BytesVector bytes = (BytesVector) column;
        key.writeInt(bytes.length(row));
        key.write(bytes.data(), bytes.offset(row), bytes.length(row));
      }
    }
    return key.size();
  }

  public byte[] bytes() {
    return key.array();
  }
}
