package dev.firn.internal.ingest.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.testing.fuzz.CappedThread;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Avro's own encoder writes the records. */
class AvroTest {
  private static final String ALL =
      """
      {'name': 's', 'type': 'string', 'doc': 'Text'}, {'name': 'i', 'type': 'int'}, {'name': 'b', 'type': 'boolean'},
      {'name': 'f', 'type': 'float'}, {'name': 'd', 'type': ['null', 'double']}, {'name': 'none', 'type': 'null'},
      {'name': 'e', 'type': {'type': 'enum', 'name': 'E', 'symbols': ['A', 'B']}},
      {'name': 'x', 'type': {'type': 'fixed', 'name': 'X', 'size': 2}},
      {'name': 'dec', 'type': {'type': 'bytes', 'logicalType': 'decimal', 'precision': 5, 'scale': 2}},
      {'name': 'day', 'type': {'type': 'int', 'logicalType': 'date'}},
      {'name': 'tod', 'type': {'type': 'int', 'logicalType': 'time-millis'}},
      {'name': 'at', 'type': {'type': 'long', 'logicalType': 'timestamp-millis'}},
      {'name': 'wall', 'type': {'type': 'long', 'logicalType': 'local-timestamp-micros'}},
      {'name': 'u', 'type': {'type': 'string', 'logicalType': 'uuid'}},
      {'name': 'l', 'type': {'type': 'array', 'items': {'type': 'record', 'name': 'I', 'fields': [{'name': 'n', 'type': ['int', 'long']}]}}},
      {'name': 'm', 'type': {'type': 'map', 'values': ['null', 'bytes']}}""";
  private static final String ALL_VALUES =
      """
      {'s': '雪', 'i': -3, 'b': true, 'f': 1.5, 'd': {'double': 2.5}, 'none': null, 'e': 'B', 'x': 'ab', 'dec': '\\u0001\\u0000', 'day': 2, 'tod': 3,
       'at': 4, 'wall': 5, 'u': '00000000-0000-0000-0000-0000000000ff', 'l': [{'n': {'int': 6}}, {'n': {'long': 7}}], 'm': {'k': {'bytes': 'c'}}}""";

  @TempDir Path directory;

  static Schema schema(String fields) {
    return new Schema.Parser()
        .parse(("{'type': 'record', 'name': 'R', 'fields': [" + fields + "]}").replace('\'', '"'));
  }

  static byte[] encode(String fields, String json, boolean inBlocks) throws IOException {
    Schema schema = schema(fields);
    Object record =
        new GenericDatumReader<>(schema)
            .read(null, DecoderFactory.get().jsonDecoder(schema, json.replace('\'', '"')));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryEncoder out =
        inBlocks
            ? EncoderFactory.get().blockingBinaryEncoder(bytes, null)
            : EncoderFactory.get().binaryEncoder(bytes, null);
    new GenericDatumWriter<>(schema).write(record, out);
    out.flush();
    return bytes.toByteArray();
  }

  private Trial trial(StructType columns, String fields, String... flags) throws IOException {
    Path file = Files.writeString(directory.resolve("r.avsc"), "\uFEFF" + schema(fields));
    return new Trial(
        columns,
        Stream.concat(Stream.of("--avro-schema=" + file), Stream.of(flags)).toArray(String[]::new));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyTypeHasItsColumn(boolean inBlocks) throws IOException {
    Trial trial = trial(StructType.of(), ALL).bytes(List.of(encode(ALL, ALL_VALUES, inBlocks)));
    assertThat(trial.schema().replace("required ", "!"))
        .isEqualTo(
            "s: !string, i: !int, b: !boolean, f: !float, d: double, e: !string, x: !fixed[2], dec: !decimal(5, 2), day: !date, tod: !time,"
                + " at: !timestamptz, wall: !timestamp, u: !uuid, l: !list<struct<n: !long>>, m: !map<string, binary>");
    assertThat(trial.columns.fields().get(0).doc()).isEqualTo("Text");
    assertThat(trial.outcomes.get(0))
        .hasToString(
            "[雪, -3, true, 1.5, 2.5, B, 6162, 2.56, 2, 3000, 4000, 5, 000000000000000000000000000000ff, [[6], [7]], {k=63}]");
  }

  @Test
  void aLaterSchemaChangesTheTableByName() throws IOException {
    String first =
        "{'name': 'n', 'type': 'int'}, {'name': 'f', 'type': 'float'}, {'name': 'gone', 'type': 'string'}, {'name': 'c', 'type': 'long'}";
    String second =
        "{'name': 'added', 'type': 'string'}, {'name': 'f', 'type': 'double'}, {'name': 'c', 'type': 'double'}, {'name': 'n', 'type': 'long'}";
    StructType before = trial(StructType.of(), first).bytes(List.of()).columns;

    Trial later =
        trial(before, second)
            .bytes(List.of(encode(second, "{'added': 'x', 'f': 0.1, 'c': 5.0, 'n': 1}", false)));

    assertThat(later.schema())
        .isEqualTo(
            "n: required long, f: required double, gone: string, c: required long, added: string");
    assertThat(later.columns.fields()).map(Field::id).containsExactly(1, 2, 3, 4, 5);
    assertThat(later.outcomes).containsExactly(Arrays.asList(1L, 0.1, null, 5L, "x"));
    assertThat(
            trial(later.columns, first)
                .bytes(List.of(encode(first, "{'n': 2, 'f': 0.5, 'gone': 'y', 'c': 3}", false)))
                .outcomes)
        .containsExactly(Arrays.asList(2L, 0.5, "y", 3L, null));
  }

  @Test
  void aChangeThatNoColumnCanFollowIsRefused() throws IOException {
    String fields = "{'name': 'n', 'type': 'boolean'}";
    assertThat(
            trial(StructType.of(Field.optional(1, "n", PrimitiveType.LONG)), fields)
                .bytes(List.of(encode(fields, "{'n': true}", false)))
                .last())
        .asString()
        .startsWith(
            "Column 'n' of type long cannot hold the value of a record: its Avro schema has the type boolean");
    assertThatThrownBy(
            () ->
                trial(StructType.of(), "{'name': 'next', 'type': ['null', 'R']}").bytes(List.of()))
        .hasMessageContaining("contains itself");
  }

  @Test
  void aPlainLongCanBeTheEventTime() throws IOException {
    String fields = "{'name': 't', 'type': 'long'}";
    Trial trial =
        trial(StructType.of(), fields, "--partitioning=day(t)")
            .bytes(List.of(encode(fields, "{'t': 1517966773840}", false)));
    assertThat(trial.schema()).isEqualTo("t: required timestamptz");
    assertThat(trial.last()).isEqualTo(1_517_966_773_840_000L);
  }

  @Tag("slow")
  @Test
  void damagedRecordsLeaveTheirNeighboursWhole() throws IOException {
    byte[] good = encode(ALL, ALL_VALUES, false);
    Random random = new Random(9);
    List<byte[]> values = new ArrayList<>();
    for (int i = 0; i < 3_000; i++) {
      byte[] damaged = Arrays.copyOf(good, i < good.length ? i + 1 : good.length + i % 2);
      if (i >= good.length) {
        int from = random.nextInt(good.length);
        Arrays.fill(
            damaged,
            from,
            Math.min(good.length, from + 1 + random.nextInt(9)),
            (byte) random.nextInt());
      }
      Collections.addAll(values, damaged, good);
    }
    Object goodRow = trial(StructType.of(), ALL).bytes(List.of(good)).outcomes.get(0);

    List<Object> outcomes = new ArrayList<>();
    try (CappedThread capped = new CappedThread()) {
      for (int from = 0; from < values.size(); from += 100) {
        List<byte[]> batch = values.subList(from, from + 100);
        outcomes.addAll(capped.call(() -> trial(StructType.of(), ALL).bytes(batch).outcomes));
      }
    }

    assertThat(IntStream.range(0, 3_000).mapToObj(i -> outcomes.get(2 * i + 1)))
        .containsOnly(goodRow);
    assertThat(IntStream.range(0, good.length - 1).mapToObj(i -> outcomes.get(2 * i)))
        .allMatch(String.class::isInstance);
  }

  @Test
  void aHugeCountOfNullsIsRefusedByTheSizeOfItsRow() throws IOException {
    String fields = "{'name': 'l', 'type': {'type': 'array', 'items': 'null'}}";
    StructType columns =
        StructType.of(Field.optional(1, "l", ListType.of(2, PrimitiveType.INT, false)));
    byte[] count = {(byte) 0xfe, (byte) 0xff, (byte) 0xff, (byte) 0xff, (byte) 0xff, 0x7f, 0};
    assertThat(trial(columns, fields).bytes(List.of(count)).last())
        .asString()
        .contains("A row is too large", "--max-message-size");
  }
}
