package dev.firn.internal.table.schema;

import java.util.List;

/** A sequence of elements. */
public record ListType(Field element) implements Type {
  public static ListType of(int elementId, Type element, boolean elementRequired) {
    return new ListType(Field.of(elementId, "element", element, elementRequired));
  }

  @Override
  public Kind kind() {
    return Kind.LIST;
  }

  @Override
  public List<Field> fields() {
    return List.of(element);
  }

  @Override
  public String toString() {
    return "list<" + element.type() + ">";
  }
}
