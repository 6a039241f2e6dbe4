package dev.firn.internal.ingest.decode;

import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.ingest.infer.ByName;
import dev.firn.internal.sink.input.CheckedColumn;

/** The columns of a struct, for input that names them in any order and leaves some out. */
public final class Members {
  private final CheckedColumn struct;
  private final CheckedColumn[] columns;
  private final ByName<Integer> positions = new ByName<>();

  public Members(CheckedColumn struct) {
    this.struct = struct;
    columns = struct.children.toArray(CheckedColumn[]::new);
    for (int i = 0; i < columns.length; i++) {
      positions.put(struct.type.fields().get(i).name(), i);
    }
  }

  /** Negative if no column takes this field. */
  public int positionOf(String name) {
    Integer position = positions.get(name);
    return requireNonNullElse(
        position == null && struct.name().isEmpty()
            ? positions.get(ByName.unreserved(name))
            : position,
        -1);
  }

  /** Refuses a second value for a column, since one of the two would be lost. */
  public void checkFirst(int position) {
    if (isSet(position)) {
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

  /**
   * Ends a row of which this many columns are known to have been set. The others get their
   * defaults.
   */
  public void end(int set) {
    if (set < columns.length) {
      for (CheckedColumn column : columns) {
        if (!isSet(column)) {
          column.appendDefault();
        }
      }
    }
    struct.endStruct();
  }

  public boolean isSet(int position) {
    return isSet(columns[position]);
  }

  private boolean isSet(CheckedColumn column) {
    return column.vector().size() > struct.vector().size();
  }
}
