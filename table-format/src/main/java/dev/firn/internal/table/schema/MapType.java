package dev.firn.internal.table.schema;

import java.util.List;

/** Values under keys. Keys are never null. */
public record MapType(Field key, Field value) implements Type {
  public static MapType of(int keyId, Type key, int valueId, Type value, boolean valueRequired) {
    return new MapType(
        Field.required(keyId, "key", key), Field.of(valueId, "value", value, valueRequired));
  }

  @Override
  public Kind kind() {
    return Kind.MAP;
  }

  @Override
  public List<Field> fields() {
    return List.of(key, value);
  }

  @Override
  public String toString() {
    return "map<" + key.type() + ", " + value.type() + ">";
  }
}
