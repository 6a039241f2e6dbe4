package dev.firn.internal.table.scan;

import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The columns that say where a row is stored, with the ids that the specification reserves. */
public final class MetadataColumns {
  public static final Field FILE =
      Field.required(Integer.MAX_VALUE - 1, "_file", PrimitiveType.STRING);
  public static final Field POSITION =
      Field.required(Integer.MAX_VALUE - 2, "_pos", PrimitiveType.LONG);
  public static final Field SPEC_ID =
      Field.required(Integer.MAX_VALUE - 4, "_spec_id", PrimitiveType.INT);
  public static final int PARTITION_ID = Integer.MAX_VALUE - 5;

  /** The row lineage of format v3. A file stores it only for rows that have been rewritten. */
  public static final Field ROW_ID =
      Field.optional(Integer.MAX_VALUE - 107, "_row_id", PrimitiveType.LONG);

  public static final Field LAST_UPDATED =
      Field.optional(Integer.MAX_VALUE - 108, "_last_updated_sequence_number", PrimitiveType.LONG);

  private MetadataColumns() {}

  public static List<Field> of(Layout layout) {
    return List.of(FILE, POSITION, SPEC_ID, partition(layout), ROW_ID, LAST_UPDATED);
  }

  /** The fields of every spec, by id. Those that a file's own spec lacks are null. */
  private static Field partition(Layout layout) {
    Map<Integer, Field> fields = new TreeMap<>();
    for (PartitionSpec spec : layout.specs()) {
      List<Field> tuple = layout.partitionType(spec.specId()).fields();
      for (int i = 0; i < tuple.size(); i++) {
        // Format v1 drops a field by making it void, which changes its type.
        if (!spec.fields().get(i).isVoid() || !fields.containsKey(tuple.get(i).id())) {
          fields.put(tuple.get(i).id(), tuple.get(i));
        }
      }
    }
    Set<String> names = new HashSet<>();
    return Field.optional(
        PARTITION_ID,
        "_partition",
        new StructType(
            fields.values().stream()
                .map(
                    field ->
                        names.add(field.name())
                            ? field
                            : field.withName(field.name() + "_" + field.id()))
                .toList()));
  }
}
