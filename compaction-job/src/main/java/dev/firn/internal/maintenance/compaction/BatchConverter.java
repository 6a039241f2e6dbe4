package dev.firn.internal.maintenance.compaction;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.ListVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.evolution.Retype;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.schema.ValueConversion;
import java.util.List;
import java.util.Set;

/** Copies batches into a schema that differs from theirs only in its retyped columns. */
final class BatchConverter {
  private final Schema from;
  private final Schema to;
  private final Set<Integer> keyIds;
  private final StructVector converted;

  BatchConverter(Schema from, Schema to, List<Integer> keyIds) {
    this.from = from;
    this.to = to;
    this.keyIds = Set.copyOf(keyIds);
    converted = new StructVector(to.fields());
  }

  /** The result lasts until the next call. */
  StructVector convert(StructVector batch) {
    converted.clear();
    copyStruct(batch, from.fields(), converted, to.fields(), "");
    return converted;
  }

  private void copy(ColumnVector source, Field old, ColumnVector target, Field field, String name) {
    List<Field> oldParts = old.type().fields();
    List<Field> parts = field.type().fields();
    if (old.type().equals(field.type())) {
      target.appendRange(source, 0, source.size());
    } else if (source instanceof StructVector struct) {
      copyStruct(struct, oldParts, (StructVector) target, parts, name + ".");
    } else if (source instanceof ListVector lists) {
      copyLists(lists, old.type(), (ListVector) target, field.type(), name + ".");
    } else {
      convertValues(source, (PrimitiveType) old.type(), target, field, name);
    }
  }

  private void copyStruct(
      StructVector source,
      List<Field> old,
      StructVector target,
      List<Field> fields,
      String prefix) {
    for (int i = 0; i < fields.size(); i++) {
      Field field = fields.get(i);
      copy(source.child(i), old.get(i), target.child(i), field, prefix + field.name());
    }
    for (int row = 0; row < source.size(); row++) {
      if (source.isNull(row)) {
        target.endNullRow();
      } else {
        target.endRows(1);
      }
    }
  }

  /** A map is a list of structs with a key and a value. */
  private void copyLists(ListVector source, Type old, ListVector target, Type type, String prefix) {
    if (type instanceof ListType list) {
      copy(
          source.elements(),
          old.fields().get(0),
          target.elements(),
          list.element(),
          prefix + "element");
    } else {
      copyStruct(
          (StructVector) source.elements(),
          old.fields(),
          (StructVector) target.elements(),
          type.fields(),
          prefix);
    }
    for (int row = 0; row < source.size(); row++) {
      if (source.isNull(row)) {
        target.appendNull();
      } else {
        target.append(source.length(row));
      }
    }
  }

  private void convertValues(
      ColumnVector source, PrimitiveType old, ColumnVector target, Field field, String name) {
    PrimitiveType type = (PrimitiveType) field.type();
    ValueConversion conversion = new ValueConversion(old, type);
    // Text has several spellings of one value, such as 1.5 and 1.50, and keys must stay apart.
    boolean keepsSpelling = old.kind() == Type.Kind.STRING && keyIds.contains(field.id());
    for (int row = 0; row < source.size(); row++) {
      Object value = BoxedValues.get(source, old, row);
      Object result = value == null ? null : conversion.apply(value).orElse(null);
      if (value != null && result == null) {
        throw Retype.refusal(
            name,
            describe(old, value)
                + " does not fit "
                + type
                + ". Choose another type, or UPDATE its row");
      }
      if (keepsSpelling && result != null && !ValueConversion.text(type, result).equals(value)) {
        throw Retype.refusal(
            name,
            "it is in the primary key, and "
                + describe(old, requireNonNull(value))
                + " could become the same key as '"
                + ValueConversion.text(type, result)
                + "'");
      }
      BoxedValues.append(target, type, result);
    }
  }

  private static String describe(PrimitiveType type, Object value) {
    String text = ValueConversion.text(type, value);
    return "the value '" + (text.length() > 100 ? text.substring(0, 100) + "..." : text) + "'";
  }
}
