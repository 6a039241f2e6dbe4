package dev.firn.internal.ingest.avro;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.BadRecord;
import dev.firn.internal.ingest.shape.Shape;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.schema.Type;
import dev.firn.internal.sink.input.AvroTypes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Notes the columns that the records of an Avro schema need. Each method also gets the table's
 * shape at its place, which is null where neither the table nor a record so far has anything.
 */
final class AvroShapes {
  private final AvroRules rules;
  private final SchemaHistory history;
  private final Set<String> enclosingRecords = new HashSet<>();

  private AvroShapes(AvroRules rules, SchemaHistory history) {
    this.rules = rules;
    this.history = history;
  }

  static Shape of(Schema record, @Nullable Shape table, AvroRules rules, SchemaHistory history) {
    Shape shape = Shape.ofRecord(rules.limits());
    new AvroShapes(rules, history).record(record, shape, table);
    return shape;
  }

  private void value(Schema schema, Shape shape, @Nullable Shape table) {
    List<Schema> branches = Unions.branches(schema);
    if (schema.isNullable()) {
      shape.noteNull();
    }
    if ((table == null || table.knownType() == null)
        && rules.hints().declared(shape.path()) != null) {
      branches.forEach(branch -> shape.note(PrimitiveType.STRING));
    } else if (hasFieldPerBranch(schema, shape, table)) {
      shape.noteObject();
      for (Schema branch : branches) {
        String name = Unions.fieldOf(branch, schema, history, columnsOf(table));
        Shape member = shape.member(name);
        member.noteDoc(Unions.BRANCH_DOC);
        member.noteNull();
        value(branch, member, find(table, name));
      }
    } else {
      branches.forEach(branch -> branch(branch, shape, table));
      if (Unions.hasSeveralRecords(schema)
          && rules.evolves()
          && table != null
          && (table.knownType() == null || table.knownType() instanceof StructType)) {
        marker(shape.member(Unions.BRANCH), PrimitiveType.STRING, "The name of the Avro record");
      }
    }
  }

  /** A column that exists keeps its form, whatever the schema has become. */
  private boolean hasFieldPerBranch(Schema schema, Shape shape, @Nullable Shape table) {
    if (table != null && table.hasColumn()) {
      return table.hasMemberWithDoc(Unions.BRANCH_DOC);
    }
    return Unions.needsStruct(schema) && !rules.hints().needsPrimitive(shape.path());
  }

  private void branch(Schema schema, Shape shape, @Nullable Shape table) {
    Type.Kind nested =
        switch (schema.getType()) {
          case RECORD -> Type.Kind.STRUCT;
          case ARRAY -> Type.Kind.LIST;
          case MAP -> Type.Kind.MAP;
          default -> null;
        };
    Type known = table == null ? null : table.knownType();
    Shape parts = table == null ? null : table.findParts();
    if (nested == null) {
      shape.note(primitive(schema, shape, table));
    } else if (known != null && known.kind() != nested) {
      // The column's type is settled, whatever is within.
      shape.note(PrimitiveType.STRING);
    } else if (schema.getType() == Schema.Type.RECORD) {
      record(schema, shape, table);
      if (Unions.isEmpty(schema) && (table == null || !table.hasColumn())) {
        marker(shape.member(Unions.PRESENT), PrimitiveType.BOOLEAN, "Always true");
      }
    } else if (schema.getType() == Schema.Type.ARRAY) {
      parts(schema.getElementType(), shape.noteList(), parts);
    } else {
      parts(schema.getValueType(), shape.noteMap(), parts);
    }
  }

  /** Even a list of nothing but nulls has a length. */
  private void parts(Schema schema, Shape shape, @Nullable Shape table) {
    value(schema, shape, table);
    if (Unions.branches(schema).isEmpty() && (table == null || !table.hasColumn())) {
      shape.note(PrimitiveType.STRING);
    }
  }

  private void record(Schema schema, Shape shape, @Nullable Shape table) {
    if (!enclosingRecords.add(schema.getFullName())) {
      throw needingText("The Avro record " + schema.getFullName() + " contains itself", shape);
    }
    shape.noteObject();
    Predicate<String> exists = columnsOf(table);
    for (Schema.Field field : schema.getFields()) {
      String name = history.columnOf(schema, field.name(), exists);
      Shape member = shape.member(name);
      member.noteDoc(field.doc());
      if (!Unions.isEmpty(field.schema()) || exists.test(name)) {
        value(field.schema(), member, find(table, name));
      } else {
        member.noteNull();
      }
    }
    history
        .defaultsFor(schema, exists, rules.evolves())
        .forEach((name, absent) -> value(absent.type(), shape.member(name), find(table, name)));
    enclosingRecords.remove(schema.getFullName());
  }

  private static PrimitiveType primitive(Schema schema, Shape shape, @Nullable Shape table) {
    try {
      return AvroTypes.primitive(schema).orElseThrow();
    } catch (FirnException e) {
      if (table != null && table.knownType() instanceof PrimitiveType type) {
        return type;
      }
      throw needingText("No column has the Avro type " + schema, shape);
    }
  }

  private static void marker(Shape shape, PrimitiveType type, String doc) {
    shape.noteDoc(doc);
    shape.noteNull();
    shape.note(type);
  }

  private static BadRecord needingText(String cause, Shape shape) {
    return new BadRecord(cause, new BadRecord.NewType(shape.path(), PrimitiveType.STRING));
  }

  private static @Nullable Shape find(@Nullable Shape table, String name) {
    return table == null ? null : table.find(name);
  }

  private static Predicate<String> columnsOf(@Nullable Shape table) {
    return name -> {
      Shape found = find(table, name);
      return found != null && found.hasColumn();
    };
  }
}
