package dev.firn.testing;

import dev.firn.internal.table.partition.Transform;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.MapType;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.text.Tokens;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Seeded schemas, partitionings and properties, with every type and awkward names. */
public final class RandomTables {
  private static final List<String> NAMES =
      List.of(
          "id", "a b", "1st", "名前", "x-y", "x_x2Dy", "SELECT", "ü😀", "it's", "a`b", "%2F/=", "key",
          "value", "element", "list", "Id", "_", "ts_hour", "ts");

  private final Random random;
  private int lastId;

  public RandomTables(Random random) {
    this.random = random;
  }

  public Schema schema() {
    lastId = 0;
    return Schema.of(struct(2 + random.nextInt(7), 3));
  }

  /**
   * Up to three transforms of different columns, as a user would write them and Firn accepts them.
   */
  public String partitioning(Schema schema) {
    List<Column> columns = new ArrayList<>(schema.columns());
    columns.removeIf(column -> !(column.type() instanceof PrimitiveType));
    Collections.shuffle(columns, random);
    StringJoiner text = new StringJoiner(", ");
    for (Column column : columns.subList(0, Math.min(columns.size(), random.nextInt(4)))) {
      int width = pick(List.of(1, 2, 3, 10, 16, 1000));
      String transform =
          pick(
              Stream.of(
                      "identity",
                      "void",
                      "year",
                      "month",
                      "day",
                      "hour",
                      "bucket[" + width + "]",
                      "truncate[" + width + "]")
                  .filter(name -> Transform.parse(name).appliesTo((PrimitiveType) column.type()))
                  .filter(
                      name ->
                          !name.equals("identity")
                              || (column.type().kind() != Type.Kind.FIXED
                                  && !isInOptionalStruct(schema, column)))
                  .toList());
      String path = column.path().stream().map(Tokens::quote).collect(Collectors.joining("."));
      text.add(
          transform.endsWith("]")
              ? transform.replaceFirst("\\[.*", "(" + width + ", ") + path + ")"
              : transform + "(" + path + ")");
    }
    return text.toString();
  }

  /** Limits small enough that a few hundred rows make many pages, row groups and files. */
  public Map<String, String> properties() {
    return Map.of(
        "write.parquet.compression-codec", pick(List.of("zstd", "snappy", "gzip", "uncompressed")),
        "write.parquet.page-row-limit", pick(List.of("1", "7", "50", "20000")),
        "write.parquet.page-size-bytes", pick(List.of("200", "1048576")),
        "write.parquet.dict-size-bytes", pick(List.of("64", "500", "2097152")),
        "write.parquet.row-group-size-bytes", pick(List.of("2000", "134217728")),
        "write.target-file-size-bytes", pick(List.of("20000", "536870912")),
        "write.metadata.metrics.default",
            pick(List.of("truncate(16)", "truncate(16)", "truncate(2)", "full", "counts")),
        "commit.manifest.min-count-to-merge", pick(List.of("2", "100")));
  }

  public PrimitiveType primitive() {
    int precision = pick(List.of(1, 4, 9, 10, 18, 19, 38));
    return pick(
        List.of(
            PrimitiveType.BOOLEAN,
            PrimitiveType.INT,
            PrimitiveType.LONG,
            PrimitiveType.FLOAT,
            PrimitiveType.DOUBLE,
            PrimitiveType.decimal(precision, random.nextInt(precision + 1)),
            PrimitiveType.decimal(precision, 0),
            PrimitiveType.DATE,
            PrimitiveType.TIME,
            PrimitiveType.TIMESTAMP,
            PrimitiveType.TIMESTAMPTZ,
            PrimitiveType.STRING,
            PrimitiveType.STRING,
            PrimitiveType.UUID,
            PrimitiveType.fixed(pick(List.of(1, 5, 20))),
            PrimitiveType.BINARY));
  }

  /**
   * Apache Iceberg reads such an identity column from the partition, and loses the struct's nulls.
   */
  private static boolean isInOptionalStruct(Schema schema, Column column) {
    return IntStream.range(1, column.path().size())
        .anyMatch(depth -> !schema.resolve(column.path().subList(0, depth)).field().required());
  }

  /** Numbers fields as Apache Iceberg does, so that a table made there has the same ids. */
  private StructType struct(int size, int depth) {
    List<String> names = new ArrayList<>(NAMES);
    Collections.shuffle(names, random);
    // Apache Iceberg cannot write names that differ only by case, or that it sanitises alike.
    names.remove(pick(List.of("id", "Id")));
    names.remove(pick(List.of("x-y", "x_x2Dy")));
    int id = lastId;
    lastId += size;
    List<Field> fields = new ArrayList<>();
    for (String name : names.subList(0, size)) {
      fields.add(Field.of(++id, name, type(depth), random.nextInt(3) == 0));
    }
    return new StructType(fields);
  }

  private Type type(int depth) {
    return switch (depth == 0 ? -1 : random.nextInt(9)) {
      case 0 -> struct(1 + random.nextInt(3), depth - 1);
      case 1 -> ListType.of(++lastId, type(depth - 1), random.nextBoolean());
      case 2 -> {
        int keyId = ++lastId;
        int valueId = ++lastId;
        yield MapType.of(keyId, primitive(), valueId, type(depth - 1), random.nextBoolean());
      }
      default -> primitive();
    };
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
