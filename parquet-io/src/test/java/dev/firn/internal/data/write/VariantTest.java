package dev.firn.internal.data.write;

import static dev.firn.internal.data.variant.Variants.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.firn.internal.data.format.FileSchema;
import dev.firn.internal.data.format.RowSelection;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.format.StoredFields;
import dev.firn.internal.data.format.files.DataFileFields;
import dev.firn.internal.data.format.parquet.read.ParquetReader;
import dev.firn.internal.data.variant.VariantJson;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.FilterParser;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.MapType;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.schema.VariantType;
import dev.firn.internal.table.storage.local.LocalStorage;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.IcebergValues;
import dev.firn.testing.fuzz.ByteMutator;
import dev.firn.testing.fuzz.Fuzzer;
import dev.firn.testing.fuzz.ParquetMutator;
import dev.firn.testing.fuzz.ReplacedFile;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.orc.GenericOrcWriter;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.orc.ORC;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.ValueArray;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.apache.iceberg.variants.Variants;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Variants in files, judged by Apache Iceberg's own encoder, shredder and reader. */
class VariantTest {
  private static final Map<String, String> V3 = Map.of("format-version", "3");
  private static final Type VARIANT = VariantType.INSTANCE;
  private static final Schema NESTED =
      Schema.of(
          Field.required(1, "id", PrimitiveType.INT),
          Field.optional(2, "v", VARIANT),
          Field.required(3, "always", VARIANT),
          Field.optional(4, "row", StructType.of(Field.optional(7, "v", VARIANT))),
          Field.optional(5, "list", ListType.of(8, VARIANT, false)),
          Field.optional(6, "map", MapType.of(9, PrimitiveType.STRING, 10, VARIANT, false)));

  /** Every type that a value can be shredded into. */
  private static final List<String> TYPED =
      List.of(
          "boolean @",
          "int32 @ (INTEGER(8,true))",
          "int32 @ (INTEGER(16,true))",
          "int32 @",
          "int64 @",
          "float @",
          "double @",
          "int32 @ (DECIMAL(9,2))",
          "int64 @ (DECIMAL(18,2))",
          "binary @ (DECIMAL(38,2))",
          "int32 @ (DATE)",
          "int64 @ (TIME(MICROS,false))",
          "int64 @ (TIMESTAMP(MICROS,true))",
          "int64 @ (TIMESTAMP(MICROS,false))",
          "int64 @ (TIMESTAMP(NANOS,true))",
          "int64 @ (TIMESTAMP(NANOS,false))",
          "binary @",
          "binary @ (STRING)",
          "fixed_len_byte_array(16) @ (UUID)");

  private static final List<String> KEYS = List.of("a", "b", "value", "typed_value", "é");
  private static final VariantMetadata METADATA = Variants.metadata(KEYS);

  @TempDir Path path;
  private final Random random = new Random(23);

  @Tag("slow")
  @Test
  void everyShreddingIsReadAtEveryDepth() throws IOException {
    org.apache.iceberg.Table table =
        ApacheIceberg.create(path, NESTED, PartitionSpec.UNPARTITIONED, V3);
    List<List<?>> rows = new ArrayList<>();
    for (int file = 0; file < TYPED.size(); file++) {
      String primitive = "optional " + TYPED.get(file).replace("@", "typed_value") + ";";
      Map<Integer, String> layouts =
          Map.of(
              2, primitive, 3, object(3), 7, array(primitive), 8, object(2), 10, array(object(2)));
      List<List<?>> added = rows(rows.size(), 150);
      appendShredded(table, layouts, added);
      rows.addAll(added);
    }

    assertSameRows(Tables.read(path), rows);
    // A filter makes the reader pass over pages and rows.
    assertSameRows(query("id >= 95 AND id < 130"), rows.subList(95, 130));
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "avro", "orc"})
  void unshreddedOnesAreReadToTheByte(String format) throws IOException {
    List<List<?>> rows = rows(0, 200);
    writeWithIceberg(format, NESTED, rows);

    assertThat(Tables.read(path)).isEqualTo(rows);
    Table table = TableAddress.of(path.toString()).open();
    assertThat(DataFileFields.read(table.storage(), Scan.currentFiles(table).get(0)))
        .isEqualTo(new StoredFields(Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), true));
  }

  @Test
  void apacheIcebergReadsWhatIsWrittenAndFindsCountsButNoBounds() throws IOException {
    List<List<?>> rows = rows(0, 3_000);
    Tables.append(Tables.create(path, NESTED, "", V3), rows);

    assertThat(ApacheIceberg.rows(path)).isEqualTo(rows);
    assertThat(Tables.read(path)).isEqualTo(rows);
    List<List<?>> nulls = rows.stream().filter(row -> row.get(1) == null).toList();
    assertThat(query("v IS NULL")).isEqualTo(nulls);
    org.apache.iceberg.DataFile file = ApacheIceberg.files(path).get(0);
    assertThat(file.valueCounts()).containsEntry(2, 3_000L);
    assertThat(file.nullValueCounts()).containsEntry(2, (long) nulls.size()).containsEntry(3, 0L);
    assertThat(file.lowerBounds()).containsOnlyKeys(1);
    assertThat(file.upperBounds()).containsOnlyKeys(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "avro", "orc"})
  void aDamagedVariantIsRefusedWithTheNameOfItsFile(String format) throws IOException {
    // An object whose one field has a key that the empty dictionary lacks.
    Bytes damaged = Bytes.wrap(HexFormat.of().parseHex("010000" + "020100000100"));
    writeWithIceberg(format, Schema.of(Field.optional(1, "v", VARIANT)), List.of(List.of(damaged)));

    assertThatThrownBy(() -> Tables.read(path))
        .hasMessageContainingAll(
            ApacheIceberg.files(path).get(0).location(), "a key that its metadata lacks");
  }

  /** The library takes the bytes of a variant on trust, so it shows what the check lets through. */
  @Test
  void fuzzedVariantsAreRefusedOrReadable() throws IOException {
    ValueArray values = Variants.array();
    IntStream.range(0, 20).forEach(unused -> values.add(value(3)));
    byte[] valid = ((Bytes) IcebergValues.toBoxed(Variant.of(METADATA, values))).toArray();

    new Fuzzer<>("variants", valid, ByteMutator::mutate)
        .decoder(
            bytes -> {
              int split = Math.min(METADATA.sizeInBytes(), bytes.length);
              byte[] taken =
                  join(ByteBuffer.wrap(bytes, 0, split), ByteBuffer.wrap(bytes).position(split));
              String json = assertDoesNotThrow(() -> VariantJson.text(Bytes.wrap(taken)));
              assertThat(json).doesNotContain("\uFFFD");
              return json;
            })
        .unnamed()
        .run(2_000);
  }

  @Test
  void fuzzedShreddedFilesAreRefusedOrReadable() throws IOException {
    org.apache.iceberg.Table table =
        ApacheIceberg.create(path, NESTED, PartitionSpec.UNPARTITIONED, V3);
    String primitive = "optional binary typed_value (STRING);";
    appendShredded(
        table,
        Map.of(2, primitive, 3, object(1), 7, array(primitive), 8, object(1), 10, array(object(1))),
        rows(0, 50));

    DataFileFuzzer.of("shredded variants", path, ParquetMutator::mutate).run(100);
  }

  /** Each column is shredded into another type, and whatever is read must print as JSON. */
  @Test
  void fuzzedValuesOfEveryShreddedTypeAreRefusedOrReadable() throws IOException {
    List<Field> fields = new ArrayList<>(List.of(Field.required(1, "id", PrimitiveType.INT)));
    Map<Integer, String> layouts = new HashMap<>();
    for (String typed : TYPED) {
      int id = fields.size() + 1;
      fields.add(Field.required(id, "v" + id, VARIANT));
      layouts.put(id, "optional " + typed.replace("@", "typed_value") + ";");
    }
    List<List<?>> rows = new ArrayList<>();
    for (int id = 0; id < 80; id++) {
      Object value = IcebergValues.toBoxed(Variant.of(METADATA, value(0)));
      rows.add(Stream.concat(Stream.of(id), TYPED.stream().map(typed -> value)).toList());
    }
    Schema schema = Schema.of(fields.toArray(Field[]::new));
    appendShredded(
        ApacheIceberg.create(path, schema, PartitionSpec.UNPARTITIONED, V3), layouts, rows);
    Table table = TableAddress.of(path.toString()).open();
    String location = Scan.currentFiles(table).get(0).location();

    new Fuzzer<>("shredded types", table.storage().readAll(location), ParquetMutator::mutate)
        .decoder(
            bytes ->
                Tables.query(
                        new ReplacedFile(location, bytes),
                        table.metadata(),
                        Expression.Constant.TRUE,
                        0,
                        Long.MAX_VALUE)
                    .stream()
                    .flatMap(row -> row.stream().skip(1))
                    .distinct()
                    .map(value -> assertDoesNotThrow(() -> VariantJson.text((Bytes) value)))
                    .toList())
        .errorsName(location)
        .run(100);
  }

  private static void appendShredded(
      org.apache.iceberg.Table table, Map<Integer, String> layouts, List<List<?>> rows)
      throws IOException {
    DataWriter<Record> writer =
        Parquet.writeData(
                table
                    .io()
                    .newOutputFile(table.location() + "/data/" + UUID.randomUUID() + ".parquet"))
            .forTable(table)
            .set("write.parquet.page-row-limit", "40")
            .set("write.parquet.compression-codec", "uncompressed")
            .variantShreddingFunc(
                (id, name) ->
                    MessageTypeParser.parseMessageType("message m {" + layouts.get(id) + "}")
                        .getType(0))
            .createWriterFunc(InternalWriter::createWriter)
            .build();
    try (writer) {
      for (List<?> row : rows) {
        writer.write(IcebergValues.toRecord(table.schema().asStruct(), row));
      }
    }
    table.newFastAppend().appendFile(writer.toDataFile()).commit();
  }

  @Test
  void aVariantNeedsVersion3AndIsNoPartitionOrOperand() throws IOException {
    assertThatThrownBy(() -> Tables.create(path, NESTED, "", Map.of()))
        .hasMessageContaining("Column 'v' has the type variant, which needs format version 3");
    assertThatThrownBy(() -> Tables.create(path, NESTED, "v", V3)).hasMessageContaining("variant");
    assertThatThrownBy(() -> FilterParser.parse("v = 1", NESTED))
        .hasMessageContaining("cannot be compared");
  }

  /**
   * What no shredder at hand writes. A cell names columns and gives their bytes or numbers. The
   * dictionary has the keys a and b, 0c05 is the number 5, and 02010000020c05 an object with a: 5.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    V                                         |                           | null
    V optional int32 T;                       |                           | null
    optional int32 T;                         | T=7                       | 7
    V optional int32 T;                       | T=7 value=0c05            | both a value and a typed_value
    V optional int32 T (INTEGER(32,false));   | T=7                       | a type that variants lack
    V optional fixed_len_byte_array(4) T;     | T=01020304                | a type that variants lack
    V optional binary T (STRING);             | T=ff                      | not UTF-8
    V optional int64 T (DECIMAL(18,12));      | T=-5                      | -0.000000000005
    V optional int32 other;                   | value=0c05                | 'other' is not part of a variant
    V                                         | value=                    | its value is cut short
    V                                         | value=030200000100        | its values overlap
    V optional group T { required group a {V} } | T.a.value=40ffffff7f    | its value is cut short
    V optional group T { required group a {V} }                 | T.a     | {}
    V optional group T { required group a {V} }                 | T.a.value=00 | {"a":null}
    V optional group T { optional group a {V} }                 | T       | {}
    optional group T { required group a { optional int32 T; } } | T.a.T=7 | {"a":7}
    V optional group T { required group b {V} } | T.b.value=04 value=02010000020c05 | {"a":5,"b":true}
    V optional group T { required group a {V} } | T.a.value=04 value=02010000020c05 | {"a":true}
    V optional group T { required group a {V} } | T.a value=02010000020c05          | {}
    V optional group T { required group a {V} } | T.a value=0c05                    | beside a value that is not an object
    V optional group T { required group c {V} } | T.c.value=04                      | Key does not exist in metadata: c
    V optional group T (LIST) { repeated group list { required group element {V} } } | T              | []
    V optional group T (LIST) { repeated group list { required group element {V} } } | T.list.element | [null]
    V optional group T (LIST) { repeated group list { required group element {V} } } | T value=0c05   | both a value and a typed_value
    V optional group T (LIST) { repeated int32 element; }                            | T              | not a list of three levels
    """)
  void theEdgesOfTheSpecificationAreReadOrRefused(String layout, String cells, String expected)
      throws IOException {
    MessageType type =
        MessageTypeParser.parseMessageType(
            "message m { optional group v = 1 { required binary metadata; "
                + layout
                    .replaceAll("\\bV\\b", "optional binary value;")
                    .replaceAll("\\bT\\b", "typed_value")
                + "}}");
    Group row = new SimpleGroup(type);
    for (String cell :
        ("metadata=01020001026162 " + Objects.toString(cells, "")).strip().split(" ", -1)) {
      set(row, "v." + cell.replace("T", "typed_value"));
    }
    Path file = path.resolve("one.parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(file))
            .withConf(ApacheIceberg.configuration())
            .withType(type)
            .build()) {
      writer.write(row);
    }

    if (expected.contains(" ")) {
      assertThatThrownBy(() -> read(file)).hasMessageContainingAll("column 'v'", expected);
    } else {
      assertThat(read(file)).isEqualTo(expected);
    }
  }

  private void writeWithIceberg(String format, Schema schema, List<List<?>> rows)
      throws IOException {
    org.apache.iceberg.Table table =
        ApacheIceberg.create(
            path,
            schema,
            PartitionSpec.UNPARTITIONED,
            Map.of("format-version", "3", "write.format.default", format));
    if (!format.equals("orc")) {
      ApacheIceberg.append(table, rows);
      return;
    }
    // Apache Iceberg writes variants to ORC, but fails to work out such a file's metrics.
    OutputFile file = table.io().newOutputFile(path + "/data/1.orc");
    try (FileAppender<Record> out =
        ORC.write(file).forTable(table).createWriterFunc(GenericOrcWriter::buildWriter).build()) {
      rows.forEach(row -> out.add(IcebergValues.toRecord(table.schema().asStruct(), row)));
    }
    table
        .newFastAppend()
        .appendFile(
            DataFiles.builder(table.spec())
                .withInputFile(file.toInputFile())
                .withRecordCount(rows.size())
                .build())
        .commit();
  }

  private static String read(Path file) throws IOException {
    StructType columns = StructType.of(Field.optional(1, "v", VARIANT));
    StructVector batch = new StructVector(columns.fields());
    try (ParquetReader reader =
        new ParquetReader(
            new LocalStorage().open(file.toString()),
            new FileSchema(columns, NameMapping.NONE, Map.of(), Map.of()),
            Expression.Constant.TRUE,
            Slice.WHOLE,
            RowSelection.ALL)) {
      reader.seekNext();
      reader.read(batch, 1);
    }
    return VariantJson.text((Bytes) BoxedValues.get(batch.child(0), VARIANT, 0));
  }

  private static void set(Group row, String cell) {
    String[] sides = cell.split("=", -1);
    Group group = row;
    for (String name : sides[0].split("\\.", -1)) {
      if (!group.getType().getType(name).isPrimitive()) {
        group =
            group.getFieldRepetitionCount(name) > 0
                ? group.getGroup(name, 0)
                : group.addGroup(name);
        continue;
      }
      switch (group.getType().getType(name).asPrimitiveType().getPrimitiveTypeName()) {
        case INT32 -> group.add(name, Integer.parseInt(sides[1]));
        case INT64 -> group.add(name, Long.parseLong(sides[1]));
        default -> group.add(name, Binary.fromConstantByteArray(HexFormat.of().parseHex(sides[1])));
      }
    }
  }

  private List<List<?>> query(String filter) throws IOException {
    Table table = TableAddress.of(path.toString()).open();
    return Tables.query(
        table, FilterParser.parse(filter, table.metadata().schema()), 0, Long.MAX_VALUE);
  }

  /** Shredding keeps values and their types, but not the bytes. */
  private static void assertSameRows(List<List<?>> actual, List<List<?>> expected) {
    assertThat(actual.stream().map(VariantTest::describe).sorted().toList())
        .isEqualTo(expected.stream().map(VariantTest::describe).sorted().toList());
  }

  private static String describe(Object value) {
    if (value instanceof Bytes variant) {
      return IcebergValues.toVariant(variant).value().toString();
    }
    if (value instanceof Map<?, ?> map) {
      return map.keySet() + describe(new ArrayList<>(map.values()));
    }
    return value instanceof List<?> list
        ? list.stream().map(VariantTest::describe).toList().toString()
        : String.valueOf(value);
  }

  private String object(int depth) {
    StringBuilder fields = new StringBuilder();
    for (String key : KEYS.subList(0, 4)) {
      String typed =
          switch (random.nextInt(depth > 1 ? 5 : 3)) {
            case 0 -> "";
            case 3 -> object(depth - 1);
            case 4 -> array(object(depth - 1));
            default -> "optional " + pick(TYPED).replace("@", "typed_value") + ";";
          };
      fields.append("required group " + key + " { optional binary value; " + typed + " }");
    }
    return "optional group typed_value {" + fields + "}";
  }

  private static String array(String typed) {
    return "optional group typed_value (LIST) { repeated group list { required group element { optional binary value; "
        + typed
        + " }}}";
  }

  private List<List<?>> rows(int firstId, int count) {
    return IntStream.range(firstId, firstId + count)
        .<List<?>>mapToObj(
            id ->
                Arrays.asList(
                    id,
                    maybe(this::variant),
                    variant(),
                    maybe(() -> Collections.singletonList(maybe(this::variant))),
                    maybe(() -> Stream.generate(() -> maybe(this::variant)).limit(id % 3).toList()),
                    maybe(() -> Collections.singletonMap("k", maybe(this::variant)))))
        .toList();
  }

  private Object maybe(Supplier<Object> value) {
    return random.nextInt(6) == 0 ? null : value.get();
  }

  private Object variant() {
    return IcebergValues.toBoxed(Variant.of(METADATA, value(3)));
  }

  private VariantValue value(int depth) {
    int shape = depth == 0 ? 2 : random.nextInt(4);
    if (shape == 0) {
      ShreddedObject object = Variants.object(METADATA);
      KEYS.stream()
          .filter(key -> random.nextBoolean())
          .forEach(key -> object.put(key, value(depth - 1)));
      return object;
    }
    if (shape == 1) {
      ValueArray array = Variants.array();
      IntStream.range(0, random.nextInt(4)).forEach(unused -> array.add(value(depth - 1)));
      return array;
    }
    long bits = random.nextLong();
    return pick(
        List.<VariantValue>of(
            Variants.ofNull(),
            Variants.of(bits < 0),
            Variants.of((byte) bits),
            Variants.of((short) bits),
            Variants.of((int) bits),
            Variants.of(bits),
            Variants.of(bits / 7f),
            Variants.of(bits / 7d),
            Variants.of(BigDecimal.valueOf(bits % 1_000_000_000, 2)),
            Variants.of(BigDecimal.valueOf(bits / 10, 2)),
            Variants.of(BigDecimal.valueOf(bits, 2).multiply(BigDecimal.valueOf(Long.MAX_VALUE))),
            Variants.ofDate((short) bits),
            Variants.ofTime(bits >>> 28),
            Variants.ofTimestamptz(bits >> 10),
            Variants.ofTimestampntz(bits >> 10),
            Variants.ofTimestamptzNanos(bits),
            Variants.ofTimestampntzNanos(bits),
            Variants.of(ByteBuffer.allocate(8).putLong(0, bits)),
            Variants.of("é😀".repeat((int) (bits & 15))),
            Variants.ofUUID(new UUID(bits, ~bits))));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
