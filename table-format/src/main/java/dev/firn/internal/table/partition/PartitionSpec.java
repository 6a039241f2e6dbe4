package dev.firn.internal.table.partition;

import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** How rows are divided into partitions, as of one point in a table's history. */
public record PartitionSpec(int specId, List<PartitionField> fields) implements Serializable {
  public static final int FIRST_FIELD_ID = 1000;
  public static final PartitionSpec UNPARTITIONED = new PartitionSpec(0, List.of());

  public PartitionSpec {
    fields = List.copyOf(fields);
  }

  /** The fields that divide rows. Format v1 drops a field by making it void. */
  public List<PartitionField> nonVoidFields() {
    return fields.stream().filter(field -> !field.isVoid()).toList();
  }

  public boolean isUnpartitioned() {
    return nonVoidFields().isEmpty();
  }

  /** The first timestamp by whose years, months, days or hours this divides. */
  public Optional<Column> timeColumn(Schema schema) {
    return fields.stream()
        .filter(field -> field.transform().isTemporal())
        .flatMap(field -> schema.column(field.sourceId()).stream())
        .filter(column -> column.type() instanceof PrimitiveType type && type.isTimestamp())
        .findFirst();
  }

  public int highestFieldId() {
    return fields.stream().mapToInt(PartitionField::fieldId).max().orElse(FIRST_FIELD_ID - 1);
  }

  /**
   * The type of this spec's tuples.
   *
   * @param schemas where to look for source columns, newest first, since some may have been dropped
   */
  public StructType partitionType(List<Schema> schemas) {
    List<Field> tuple = new ArrayList<>();
    for (PartitionField field : fields) {
      // Without a source the field can still be read, since manifests describe themselves.
      PrimitiveType source =
          schemas.stream()
              .flatMap(schema -> schema.column(field.sourceId()).stream())
              .map(Column::type)
              .filter(PrimitiveType.class::isInstance)
              .map(PrimitiveType.class::cast)
              .findFirst()
              .orElse(PrimitiveType.STRING);
      tuple.add(
          Field.optional(field.fieldId(), field.name(), field.transform().resultType(source)));
    }
    return new StructType(tuple);
  }
}
