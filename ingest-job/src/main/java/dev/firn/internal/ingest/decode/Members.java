package dev.firn.internal.ingest.decode;

import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.ingest.shape.ByName;
import dev.firn.internal.ingest.shape.Fractions;
import dev.firn.internal.schema.Field;
import dev.firn.internal.sink.input.CheckedColumn;
import java.util.List;

/** The columns of a struct, for input that names them in any order and leaves some out. */
public final class Members {
  private final CheckedColumn struct;
  private final CheckedColumn[] columns;
  private final ByName<Integer> positions = new ByName<>();
  private final int[] fractions;

  public Members(CheckedColumn struct) {
    this.struct = struct;
    columns = struct.children.toArray(CheckedColumn[]::new);
    List<Field> fields = struct.type.fields();
    for (int i = 0; i < fields.size(); i++) {
      positions.put(fields.get(i).name(), i);
    }
    fractions = new int[fields.size()];
    for (int i = 0; i < fields.size(); i++) {
      int beside = positionOf(Fractions.beside(fields.get(i)).name());
      fractions[i] =
          beside >= 0 && Fractions.isBeside(fields.get(i), fields.get(beside)) ? beside : i;
    }
  }

  /** Negative if there is none. */
  public int positionOf(String name) {
    return requireNonNullElse(positions.get(name), -1);
  }

  /** Where the fractions of a column go, which is mostly the column itself. */
  public int fractionsOf(int position) {
    return fractions[position];
  }

  /** Refuses a second value for a column, since one of the two would be lost. */
  public void checkFirst(int position) {
    if (isSet(columns[position])) {
      throw new FirnException("It has two values for column '" + columns[position].name() + "'");
    }
  }

  public FirnException lacks(String name) {
    return new FirnException(
        "It has the field '"
            + (struct.name().isEmpty() ? "" : struct.name() + ".")
            + name
            + "', which the table lacks");
  }

  /** Ends a row of which this many columns are known to have been set. */
  public void end(int set) {
    if (set < columns.length) {
      for (CheckedColumn column : columns) {
        if (!isSet(column)) {
          column.appendNull();
        }
      }
    }
    struct.endStruct();
  }

  private boolean isSet(CheckedColumn column) {
    return column.vector().size() > struct.vector().size();
  }
}
