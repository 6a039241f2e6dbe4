package dev.firn.internal.table.schema;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds and replaces fields by their ids at any depth, within lists and maps too. */
public final class Fields {
  private Fields() {}

  /** By their dotted names, in which a list has an {@code element}, and a map a {@code value}. */
  public static Map<String, Field> byName(Type type) {
    Map<String, Field> fields = new LinkedHashMap<>();
    for (Field field : type.fields()) {
      fields.put(field.name(), field);
      byName(field.type()).forEach((name, inner) -> fields.put(field.name() + "." + name, inner));
    }
    return fields;
  }

  public static Stream<Field> within(Type type) {
    return type.fields().stream()
        .flatMap(field -> Stream.concat(Stream.of(field), within(field.type())));
  }

  public static Optional<Field> find(Type type, int fieldId) {
    return within(type).filter(field -> field.id() == fieldId).findFirst();
  }

  /** With another field in the place of the one that has this id. */
  public static StructType replace(StructType struct, int fieldId, Field replacement) {
    return (StructType) replaceWithin(struct, fieldId, replacement);
  }

  private static Type replaceWithin(Type type, int fieldId, Field replacement) {
    return type.withFields(
        type.fields().stream()
            .map(
                field ->
                    field.id() == fieldId
                        ? replacement
                        : field.withType(replaceWithin(field.type(), fieldId, replacement)))
            .toList());
  }
}
