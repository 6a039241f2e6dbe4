package dev.firn.internal.table.schema;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A column or a part of one. The id is its identity; the name is a label that may change.
 *
 * @param initialDefault as JSON, the value in files written before the field was added
 * @param writeDefault as JSON, the value to write when the input lacks the field
 */
public record Field(
    int id,
    String name,
    Type type,
    boolean required,
    @Nullable String doc,
    @Nullable String initialDefault,
    @Nullable String writeDefault)
    implements Serializable {

  public static Field of(int id, String name, Type type, boolean required) {
    return new Field(id, name, type, required, null, null, null);
  }

  public static Field required(int id, String name, Type type) {
    return of(id, name, type, true);
  }

  public static Field optional(int id, String name, Type type) {
    return of(id, name, type, false);
  }

  public Field withId(int newId) {
    return new Field(newId, name, type, required, doc, initialDefault, writeDefault);
  }

  public Field withName(String newName) {
    return new Field(id, newName, type, required, doc, initialDefault, writeDefault);
  }

  public Field withRequired(boolean isRequired) {
    return new Field(id, name, type, isRequired, doc, initialDefault, writeDefault);
  }

  public Field withType(Type newType) {
    return new Field(id, name, newType, required, doc, initialDefault, writeDefault);
  }

  public Field withWriteDefault(@Nullable String json) {
    return new Field(id, name, type, required, doc, initialDefault, json);
  }

  @Override
  public String toString() {
    return name + ": " + (required ? "required " : "optional ") + type;
  }
}
