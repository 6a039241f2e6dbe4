package dev.firn.internal.table.schema;

import dev.firn.FirnException;
import java.util.List;

/** A variant, geometry or geography. A table may have one, and its other columns can be read. */
public record UnsupportedType(String name) implements Type {
  /** Refuses a type with such a part, naming the column. */
  public static void refuseWithin(Type type, String prefix) {
    for (Field field : type.fields()) {
      if (field.type() instanceof UnsupportedType) {
        throw new FirnException(
            "Column '"
                + prefix
                + field.name()
                + "' has the type "
                + field.type()
                + ", which is not supported. Select the other columns");
      }
      refuseWithin(field.type(), prefix + field.name() + ".");
    }
  }

  @Override
  public Kind kind() {
    return Kind.UNSUPPORTED;
  }

  @Override
  public List<Field> fields() {
    return List.of();
  }

  @Override
  public String toString() {
    return name;
  }
}
