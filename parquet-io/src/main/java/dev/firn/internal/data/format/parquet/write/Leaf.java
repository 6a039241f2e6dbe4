package dev.firn.internal.data.format.parquet.write;

import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.MapType;
import dev.firn.internal.table.schema.PrimitiveType;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A primitive field, which is one column of a Parquet file.
 *
 * @param steps the fields from the top of the schema down to this one
 * @param path the names from the top of the Parquet schema down to this column
 */
record Leaf(List<Step> steps, List<String> path) {

  /** A field, and its position among those of its parent. */
  record Step(Field field, int position) {
    boolean repeats() {
      return field.type() instanceof ListType || field.type() instanceof MapType;
    }
  }

  Field field() {
    return steps.get(steps.size() - 1).field();
  }

  PrimitiveType type() {
    return (PrimitiveType) field().type();
  }

  String name() {
    return name(steps.size());
  }

  /** The dotted name of the first {@code depth} steps. */
  String name(int depth) {
    return steps.stream()
        .limit(depth)
        .map(step -> step.field().name())
        .collect(Collectors.joining("."));
  }

  int maxRepetition() {
    return (int) steps.stream().filter(Step::repeats).count();
  }

  int maxDefinition() {
    return maxRepetition() + (int) steps.stream().filter(step -> !step.field().required()).count();
  }
}
