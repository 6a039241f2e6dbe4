package dev.firn.internal.source;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.columnar.vector.VectorizedColumnBatch;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/**
 * One row of a batch. Flink's own {@code ColumnarRowData} would wrap the bytes of every string in a
 * new memory segment, which costs more than decoding them.
 */
final class BatchRow implements RowData {
  private final VectorizedColumnBatch batch;
  private final int row;
  private RowKind kind;

  BatchRow(VectorizedColumnBatch batch, int row, RowKind kind) {
    this.batch = batch;
    this.row = row;
    this.kind = kind;
  }

  @Override
  public int getArity() {
    return batch.getArity();
  }

  @Override
  public RowKind getRowKind() {
    return kind;
  }

  @Override
  public void setRowKind(RowKind newKind) {
    kind = newKind;
  }

  @Override
  public boolean isNullAt(int field) {
    return batch.isNullAt(row, field);
  }

  @Override
  public StringData getString(int field) {
    return FlinkVectors.string(batch.columns[field], row);
  }

  @Override
  public boolean getBoolean(int field) {
    return batch.getBoolean(row, field);
  }

  @Override
  public byte getByte(int field) {
    return batch.getByte(row, field);
  }

  @Override
  public short getShort(int field) {
    return batch.getShort(row, field);
  }

  @Override
  public int getInt(int field) {
    return batch.getInt(row, field);
  }

  @Override
  public long getLong(int field) {
    return batch.getLong(row, field);
  }

  @Override
  public float getFloat(int field) {
    return batch.getFloat(row, field);
  }

  @Override
  public double getDouble(int field) {
    return batch.getDouble(row, field);
  }

  @Override
  public ArrayData getArray(int field) {
    return batch.getArray(row, field);
  }

  @Override
  public MapData getMap(int field) {
    return batch.getMap(row, field);
  }

  @Override
  public DecimalData getDecimal(int field, int precision, int scale) {
    return batch.getDecimal(row, field, precision, scale);
  }

  @Override
  public TimestampData getTimestamp(int field, int precision) {
    return batch.getTimestamp(row, field, precision);
  }

  @Override
  public byte[] getBinary(int field) {
    return batch.getByteArray(row, field).getBytes();
  }

  @Override
  public RowData getRow(int field, int arity) {
    return batch.getRow(row, field);
  }

  @Override
  public <T> RawValueData<T> getRawValue(int field) {
    throw new UnsupportedOperationException("No column has this type");
  }

  @Override
  public Variant getVariant(int field) {
    throw new UnsupportedOperationException("No column has this type");
  }
}
