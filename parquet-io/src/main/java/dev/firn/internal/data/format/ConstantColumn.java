package dev.firn.internal.data.format;

import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.schema.Type;
import org.jspecify.annotations.Nullable;

/** A field with one value in every row whose struct is not null. */
public final class ConstantColumn {
  /** The value, then a null. */
  private final ColumnVector choices;

  public ConstantColumn(Type type, @Nullable Object value) {
    choices = ColumnVector.of(type);
    BoxedValues.append(choices, type, value);
    choices.appendNull();
  }

  /** Brings a child of the struct up to the struct's size. */
  public void fill(StructVector struct, int position) {
    ColumnVector vector = struct.child(position);
    int[] rows = new int[struct.size() - vector.size()];
    for (int i = 0; i < rows.length; i++) {
      rows[i] = struct.nullBit(vector.size() + i);
    }
    vector.appendRows(choices, rows, 0, rows.length);
  }
}
