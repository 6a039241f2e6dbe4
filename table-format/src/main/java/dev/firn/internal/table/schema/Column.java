package dev.firn.internal.table.schema;

import java.util.List;

/** A field, with the names and positions that lead to it from the top of a schema. */
public record Column(Field field, List<String> path, List<Integer> positions) {
  public int id() {
    return field.id();
  }

  public Type type() {
    return field.type();
  }

  public String name() {
    return String.join(".", path);
  }
}
