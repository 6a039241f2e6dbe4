package dev.firn.internal.data.format.parquet.read;

import dev.firn.FirnException;
import dev.firn.internal.data.format.FileSchema;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Matches the columns of a file that has no field ids, in a table that has no name mapping. Early
 * migrations from Hive left such tables, and Apache Iceberg takes a file's nth column for the id n.
 * That is a guess, so it counts here only where the column's name says the same.
 */
final class PositionalMapping {
  private PositionalMapping() {}

  static NameMapping of(FileNode root, FileSchema schema) {
    List<FileNode> columns = root.children();
    Map<String, NameMapping> mapped = new HashMap<>();
    for (Field field : schema.projection().fields()) {
      if (schema.constants().containsKey(field.id())) {
        continue;
      }
      Optional<FileNode> atPosition =
          field.id() >= 1 && field.id() <= columns.size()
              ? Optional.of(columns.get(field.id() - 1))
              : Optional.empty();
      if (!atPosition.equals(named(root, field))) {
        throw ambiguous(
            "The table's '"
                + field.name().strip()
                + "' has the id "
                + field.id()
                + ", but the file's column at that position is "
                + atPosition.map(node -> "'" + node.name() + "'").orElse("missing"));
      }
      atPosition.ifPresent(node -> mapped.put(node.name(), within(node, field)));
    }
    return new NameMapping(null, mapped);
  }

  /** Nested fields have no rule of position, so each must be there by name. */
  private static NameMapping within(FileNode node, Field field) {
    Type type = field.type();
    Map<String, NameMapping> mapped = new HashMap<>();
    Optional<FileNode> repeated = node.children().stream().findFirst().filter(FileNode::isRepeated);
    if (type instanceof StructType) {
      for (Field inner : type.fields()) {
        FileNode child =
            named(node, inner)
                .orElseThrow(
                    () ->
                        ambiguous(
                            "The file's '"
                                + node.name()
                                + "' has no field '"
                                + inner.name()
                                + "'"));
        mapped.put(child.name(), within(child, inner));
      }
    } else if (type instanceof ListType list) {
      FileNode element = repeated.map(group -> group.elementOf(node)).orElse(node);
      mapped.put(list.element().name(), within(element, list.element()));
    } else if (repeated.isPresent()) {
      List<FileNode> parts = repeated.get().children();
      for (int i = 0; i < Math.min(parts.size(), type.fields().size()); i++) {
        mapped.put(type.fields().get(i).name(), within(parts.get(i), type.fields().get(i)));
      }
    }
    return new NameMapping(field.id(), mapped);
  }

  /** Hive writes names in lower case. */
  private static Optional<FileNode> named(FileNode group, Field field) {
    String name = field.name().strip();
    return group.children().stream()
        .filter(child -> child.name().equals(name))
        .findFirst()
        .or(
            () ->
                group.children().stream()
                    .filter(child -> child.name().equalsIgnoreCase(name))
                    .findFirst());
  }

  private static FirnException ambiguous(String disagreement) {
    return FileSchema.lacksMapping(". " + disagreement);
  }
}
