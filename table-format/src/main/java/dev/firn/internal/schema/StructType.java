package dev.firn.internal.schema;

import dev.firn.FirnException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** A tuple of named fields. */
public record StructType(List<Field> fields) implements Type {
  public StructType {
    fields = List.copyOf(fields);
    Set<String> names = new HashSet<>();
    for (Field field : fields) {
      if (!names.add(field.name())) {
        throw new FirnException("Two fields are named '" + field.name() + "'");
      }
    }
  }

  public static StructType of(Field... fields) {
    return new StructType(List.of(fields));
  }

  @Override
  public Kind kind() {
    return Kind.STRUCT;
  }

  public Optional<Field> field(String name) {
    return fields.stream().filter(field -> field.name().equals(name)).findFirst();
  }

  @Override
  public String toString() {
    return fields.stream().map(Field::toString).collect(Collectors.joining(", ", "struct<", ">"));
  }
}
