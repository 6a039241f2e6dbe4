package dev.firn.internal.ingest.decode;

import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.ingest.shape.ByName;
import dev.firn.internal.ingest.shape.Fractions;
import dev.firn.internal.schema.Field;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.sink.input.CheckedColumn;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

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
    fractions = IntStream.range(0, fields.size()).toArray();
    Map<String, Integer> exact = new HashMap<>();
    IntStream.range(0, fields.size()).forEach(i -> exact.put(fields.get(i).name(), i));
    Set<Integer> generated = new HashSet<>();
    for (int i = 0; i < fields.size(); i++) {
      Integer beside = exact.get(Fractions.beside(fields.get(i)).name());
      if (beside != null && Fractions.isBeside(fields.get(i), fields.get(beside))) {
        fractions[i] = beside;
        generated.add(beside);
      }
    }
    for (int i = 0; i < fields.size(); i++) {
      if (!generated.contains(i)) {
        positions.put(fields.get(i).name(), i);
      }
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

  /** Where the fractions of a column go, which is mostly the column itself. */
  public int fractionsOf(int position) {
    return fractions[position];
  }

  /** Refuses a second value for a column, since one of the two would be lost. */
  public void checkFirst(int position) {
    if (isSet(columns[position]) || isSet(columns[fractions[position]])) {
      throw new FirnException("It has two values for column '" + columns[position].name() + "'");
    }
  }

  public FirnException lacks(String name) {
    return new FirnException(
        "It has the field '"
            + (struct.name().isEmpty() ? "" : struct.name() + ".")
            + name
            + (((StructType) struct.type).field(name).isEmpty()
                ? "', which the table lacks"
                : "', whose column is for the fractions of another"));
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
