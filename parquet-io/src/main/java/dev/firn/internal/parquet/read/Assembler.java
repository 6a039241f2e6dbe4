package dev.firn.internal.parquet.read;

import dev.firn.FirnException;
import dev.firn.internal.schema.Field;
import dev.firn.internal.schema.ListType;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.schema.Type;
import dev.firn.internal.vector.BoxedValues;
import dev.firn.internal.vector.ColumnVector;
import dev.firn.internal.vector.ListVector;
import dev.firn.internal.vector.StructVector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Fills vectors from the columns of a file, matching fields by id. Each column fills its own
 * vector; the first column beneath a struct, list or map also gives that its nulls and lengths.
 */
final class Assembler {
  /** A vector of the batch being filled, found from the batch's root. */
  private interface Locator {
    ColumnVector in(StructVector batch);
  }

  /**
   * Where a vector lies among the levels.
   *
   * @param repetition a value with a higher level continues the current slot
   * @param slotDefinition below this level there is no slot, since a list above is null or empty
   */
  private record Place(Locator vector, int repetition, int slotDefinition) {
    boolean startsSlot(int repetitionLevel, int definitionLevel) {
      return repetitionLevel <= repetition && definitionLevel >= slotDefinition;
    }
  }

  /** A struct, list or map, which is null below {@code definition}. */
  private record Container(Place place, int definition) {}

  /** Where a column's values go. */
  private record Target(Place place, Type type, PlainDecoder decoder) {}

  /** Without a target, a column is read only for the sake of its containers. */
  private record Source(ColumnReader reader, List<Container> containers, @Nullable Target target) {}

  /** A field that the file lacks, which has one value in every row where its struct is not null. */
  private record Constant(Locator struct, int position, Type type, @Nullable Object value) {}

  private final Map<Integer, @Nullable Object> constantsById;
  private final List<Source> sources = new ArrayList<>();
  private final List<Constant> constants = new ArrayList<>();
  private final List<Container> unclaimed = new ArrayList<>();

  Assembler(FileNode root, StructType projection, Map<Integer, @Nullable Object> constantsById) {
    this.constantsById = constantsById;
    addFields(root, projection.fields(), new Place(batch -> batch, 0, 0), "");
  }

  List<ColumnReader> readers() {
    return sources.stream().map(Source::reader).toList();
  }

  void read(StructVector batch, int rows) throws IOException {
    for (Source source : sources) {
      source
          .reader()
          .readRows(
              rows,
              (repetitions, definitions, from, to) -> {
                for (Container container : source.containers()) {
                  fillContainer(
                      container,
                      container.place().vector().in(batch),
                      repetitions,
                      definitions,
                      from,
                      to);
                }
                if (source.target() != null) {
                  fillValues(
                      source.reader(),
                      source.target(),
                      source.target().place().vector().in(batch),
                      definitions,
                      from,
                      to);
                }
              });
    }
    batch.endRows(rows);
    for (Constant constant : constants) {
      StructVector struct = (StructVector) constant.struct().in(batch);
      ColumnVector vector = struct.child(constant.position());
      for (int row = vector.size(); row < struct.size(); row++) {
        BoxedValues.append(vector, constant.type(), struct.isNull(row) ? null : constant.value());
      }
    }
  }

  private static void fillContainer(
      Container container,
      ColumnVector vector,
      int[] repetitions,
      int[] definitions,
      int from,
      int to) {
    Place place = container.place();
    for (int i = from; i < to; i++) {
      boolean starts = place.startsSlot(repetitions[i], definitions[i]);
      boolean present = definitions[i] >= container.definition();
      if (vector instanceof ListVector list) {
        if (starts && present) {
          list.append(0);
        } else if (starts) {
          list.appendNull();
        }
        if (repetitions[i] <= place.repetition() + 1 && definitions[i] > container.definition()) {
          list.extendLast();
        }
      } else if (starts && present) {
        ((StructVector) vector).endRows(1);
      } else if (starts) {
        ((StructVector) vector).endNullRow();
      }
    }
  }

  private static void fillValues(
      ColumnReader reader, Target target, ColumnVector vector, int[] definitions, int from, int to)
      throws IOException {
    int present = reader.column().definition();
    for (int i = from; i < to; ) {
      int start = i;
      while (i < to && definitions[i] == present) {
        i++;
      }
      if (i > start) {
        reader.readValues(i - start, target.decoder(), target.type(), vector);
      } else if (definitions[i++] >= target.place().slotDefinition()) {
        vector.appendNull();
      }
    }
  }

  private void addFields(FileNode group, List<Field> fields, Place place, String prefix) {
    for (int i = 0; i < fields.size(); i++) {
      int position = i;
      Field field = fields.get(i);
      Optional<FileNode> node = group.child(field.id());
      if (node.isPresent()) {
        Locator child = batch -> ((StructVector) place.vector().in(batch)).child(position);
        addField(
            node.get(),
            field.type(),
            new Place(child, place.repetition(), place.slotDefinition()),
            prefix + field.name());
      } else {
        constants.add(
            new Constant(
                place.vector(),
                position,
                field.type(),
                missingValue(group, field, prefix + field.name())));
      }
    }
    if (!unclaimed.isEmpty()) {
      addSource(group.firstLeaf(), null);
    }
  }

  private void addField(FileNode node, Type type, Place place, String name) {
    if (node.isRepeated() || node.isColumn() != type instanceof PrimitiveType) {
      throw unsupportedLayout(name, type);
    }
    if (type instanceof PrimitiveType primitive) {
      addSource(node, new Target(place, type, PlainDecoder.of(node.element(), primitive, name)));
      return;
    }
    unclaimed.add(new Container(place, node.definition()));
    if (type instanceof StructType) {
      addFields(node, type.fields(), place, name + ".");
      return;
    }
    FileNode repeated = node.children().get(0);
    if (!repeated.isRepeated()
        || type.fields().stream().anyMatch(field -> repeated.child(field.id()).isEmpty())) {
      throw unsupportedLayout(name, type);
    }
    Place elements =
        new Place(
            batch -> ((ListVector) place.vector().in(batch)).elements(),
            repeated.repetition(),
            repeated.definition());
    if (type instanceof ListType list) {
      addField(repeated.children().get(0), list.element().type(), elements, name + ".element");
    } else {
      unclaimed.add(new Container(elements, repeated.definition()));
      addFields(repeated, type.fields(), elements, name + ".");
    }
  }

  private void addSource(FileNode column, @Nullable Target target) {
    sources.add(new Source(new ColumnReader(column), List.copyOf(unclaimed), target));
    unclaimed.clear();
  }

  private @Nullable Object missingValue(FileNode group, Field field, String name) {
    if (constantsById.containsKey(field.id())) {
      return constantsById.get(field.id());
    }
    if (group.children().stream().anyMatch(child -> !child.element().isSetField_id())) {
      throw new FirnException("its columns have no field ids, and name mappings are not supported");
    }
    if (field.initialDefault() != null) {
      throw new FirnException(
          "it lacks column '" + name + "', and default values are not supported");
    }
    if (field.required()) {
      throw new FirnException("it lacks the required column '" + name + "'");
    }
    return null;
  }

  private static FirnException unsupportedLayout(String name, Type type) {
    return new FirnException("the layout of column '" + name + "' cannot be read as " + type);
  }
}
