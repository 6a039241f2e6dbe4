package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.cli.Firn;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.GeoType;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.VariantType;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.IcebergDeletes;
import dev.firn.testing.RandomTables;
import dev.firn.testing.RandomValues;
import dev.firn.testing.SharedData;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Apache Iceberg says what a table holds, and PyArrow and DataFusion what its stream does. */
@Tag("e2e")
class ArrowIT {
  private static final String POINT = "0101000000000000000000f03f0000000000000040";

  @TempDir Path directory;

  /** By the name of a stream. */
  private final Map<String, List<? extends List<?>>> expected = new HashMap<>();

  private static Path python() throws Exception {
    Path root = SharedData.projectRoot();
    return Path.of(
        Programs.run(root, Map.of(), root.resolve("e2e-tests/install-arrow"))
            .successfulOutput()
            .strip(),
        "python");
  }

  private int scan(String stream, Object table, Object... more) throws IOException {
    StringWriter text = new StringWriter();
    try (FileChannel file =
        FileChannel.open(directory.resolve(stream + ".arrows"), CREATE_NEW, WRITE)) {
      return Firn.run(
          () -> file,
          new PrintWriter(text),
          new PrintWriter(System.err, true, UTF_8),
          Programs.words("scan", table, "--format", "arrow", List.of(more)).toArray(String[]::new));
    } finally {
      assertThat(text.toString()).isEmpty();
    }
  }

  private void expect(String stream, List<? extends List<?>> rows, Object table, Object... more)
      throws IOException {
    assertThat(scan(stream, table, more)).as(stream).isZero();
    expected.put(stream, rows);
  }

  /** As the script spells values. */
  private static Object spelled(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(ArrowIT::spelled).toList();
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> spelled(Arrays.asList(entry.getKey(), entry.getValue())))
          .toList();
    } else if (value instanceof Float number) {
      return Float.floatToRawIntBits(number);
    } else if (value instanceof Double number) {
      return Double.doubleToRawLongBits(number);
    } else if (value instanceof BigDecimal number) {
      return number.unscaledValue().toString();
    }
    return value instanceof Bytes ? value.toString() : value;
  }

  /** DuckDB takes 0.0 and -0.0 for one key, and refuses such a map. */
  private static boolean hasBothZerosAsKeys(Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.keySet().stream().map(String::valueOf).toList().containsAll(List.of("0.0", "-0.0"))
          || map.values().stream().anyMatch(ArrowIT::hasBothZerosAsKeys);
    }
    return value instanceof List<?> list && list.stream().anyMatch(ArrowIT::hasBothZerosAsKeys);
  }

  private void addRandomTable(int seed) throws IOException {
    Random random = new Random(seed * 7919L);
    Schema schema = new RandomTables(random).schema();
    Path path = directory.resolve("random" + seed);
    Table table =
        ApacheIceberg.create(
            path,
            schema,
            PartitionSpec.UNPARTITIONED,
            Map.of("format-version", "" + (2 + seed % 2)));
    List<List<Object>> rows =
        new RandomValues(random)
            .rows(schema, PartitionSpec.UNPARTITIONED, 60).stream()
                .filter(row -> !hasBothZerosAsKeys(row))
                .toList();
    DataFile file = ApacheIceberg.write(table, rows).get(0);
    table.newAppend().appendFile(file).commit();
    if (seed % 3 > 0) {
      table
          .newRowDelta()
          .addDeletes(
              IcebergDeletes.byPosition(table, Map.of(file, List.of(0L, 7L, rows.size() - 1L)))
                  .get(0))
          .commit();
    }
    expect("random" + seed, ApacheIceberg.rows(path), path);
  }

  private void addOrcTable() throws IOException {
    Schema schema =
        Schema.of(
            Field.required(1, "id", PrimitiveType.LONG),
            Field.optional(2, "price", PrimitiveType.decimal(30, 2)),
            Field.optional(3, "at", PrimitiveType.TIMESTAMPTZ),
            Field.optional(4, "tags", ListType.of(5, PrimitiveType.STRING, false)));
    Path path = directory.resolve("orc");
    Table table =
        ApacheIceberg.create(
            path,
            schema,
            PartitionSpec.UNPARTITIONED,
            Map.of("write.format.default", "orc", "format-version", "3"));
    List<List<?>> rows =
        List.of(
            List.of(1L, new BigDecimal("-0.01"), 7L, Arrays.asList("é", null)),
            Arrays.asList(2L, null, null, null),
            List.of(3L, new BigDecimal("3.00"), 3L, List.of()));
    DataFile file = ApacheIceberg.write(table, rows).get(0);
    table.newAppend().appendFile(file).commit();
    table
        .newRowDelta()
        .addDeletes(IcebergDeletes.byPosition(table, Map.of(file, List.of(2L))).get(0))
        .commit();
    expect("orc", rows.subList(0, 2), path);
  }

  /** It has enough rows for several batches, and a required field within an optional struct. */
  private Table createLarge(Path path) throws IOException {
    Schema schema =
        Schema.of(
            Field.required(1, "id", PrimitiveType.LONG),
            Field.optional(
                2, "user", StructType.of(Field.required(3, "name", PrimitiveType.STRING))));
    Table table = ApacheIceberg.create(path, schema, PartitionSpec.UNPARTITIONED, Map.of());
    for (long start : List.of(0L, 20_000L)) {
      ApacheIceberg.append(
          table,
          LongStream.range(start, start + 20_000)
              .mapToObj(id -> Arrays.asList(id, id % 2 == 0 ? null : List.of("u" + id)))
              .toList());
    }
    return table;
  }

  private void addTypesOfFormatThree() throws IOException {
    Schema schema =
        Schema.of(
            Field.optional(1, "ns", PrimitiveType.TIMESTAMP_NS),
            Field.optional(2, "tz", PrimitiveType.TIMESTAMPTZ_NS),
            Field.optional(3, "spot", GeoType.parse("geometry(srid:5070)").orElseThrow()),
            Field.optional(4, "payload", VariantType.INSTANCE),
            Field.optional(5, "shape", GeoType.parse("geometry(EPSG:3857)").orElseThrow()),
            Field.optional(6, "place", GeoType.parse("geography").orElseThrow()),
            Field.optional(7, "key", PrimitiveType.UUID),
            Field.optional(8, "day", PrimitiveType.DATE),
            Field.optional(9, "clock", PrimitiveType.TIME),
            Field.optional(10, "us", PrimitiveType.TIMESTAMPTZ),
            Field.optional(11, "price", PrimitiveType.decimal(20, 2)));
    // No file has a column of this type.
    List<Field> columns = new ArrayList<>(schema.fields());
    columns.add(Field.optional(12, "nothing", PrimitiveType.UNKNOWN));
    Path path = directory.resolve("three");
    var table =
        TableAddress.of(path.toString())
            .createIfMissing(
                Layout.of(Schema.of(new StructType(columns)), PartitionSpec.UNPARTITIONED),
                new TableProperties(Map.of("format-version", "3")));
    List<Object> row =
        Arrays.asList(
            -1L,
            1L,
            hex(POINT),
            hex("0100000c07"),
            hex(POINT),
            hex(POINT),
            hex("ab".repeat(16)),
            1,
            2L,
            3L,
            new BigDecimal("-0.01"));
    List<Object> nulls = Arrays.asList(new Object[row.size()]);
    StructVector batch = new StructVector(schema.fields());
    Stream.of(row, nulls).forEach(values -> BoxedValues.append(batch, schema.struct(), values));
    try (PartitionedWriter writer =
        new PartitionedWriter(
            table.storage(),
            WriteTarget.of(
                table.metadata().withLayout(Layout.of(schema, PartitionSpec.UNPARTITIONED)),
                Map.of()),
            () -> DataFileNames.next(table.metadata().uuid(), "test", 0),
            new WriteResources(() -> 32 << 20, directory, 1 << 30))) {
      writer.write(batch);
      FileChanges files = FileChanges.append(writer.flush());
      CommitLoop.commit(table, attempt -> attempt.addSnapshot(SnapshotRef.MAIN, files, Map.of()));
    }
    row.set(3, List.of("010000", "0c07"));
    expect(
        "three",
        Stream.of(row, nulls)
            .map(values -> Arrays.asList(Arrays.copyOf(values.toArray(), columns.size())))
            .toList(),
        path);
  }

  private void addMaskedTable() throws Exception {
    try (RestServer server = RestServer.over(directory.resolve("warehouse"));
        Gateway gateway = new Gateway(server.uri)) {
      Lake lake = Lake.of(Map.of(), "catalog-type", "rest", "uri", gateway.uri);
      Lake.append(lake.create("db.t"), 1, 2, 3);
      JsonNode restrictions =
          Json.parse(
              """
              {"required-row-filter": {"type": "not-eq", "left": {"type": "reference", "id": 1}, "right": 2},
               "required-column-projections": [{"field-id": 2, "action": "mask-alphanum"}]}""");
      gateway.handler =
          request -> {
            request.headers.remove("Accept-Encoding");
            return Gateway.Answer.of(
                200, gateway.forward(request).json().set("read-restrictions", restrictions));
          };
      expect(
          "masked",
          List.of(List.of(1L, "x"), List.of(3L, "x")),
          "db.t",
          "--catalog",
          lake.file(directory));
    }
  }

  private static Bytes hex(String text) {
    return Bytes.wrap(HexFormat.of().parseHex(text));
  }

  @Test
  void everyReaderTakesEveryTableAndNoneABrokenStream() throws Exception {
    for (int seed = 0; seed < 25; seed++) {
      addRandomTable(seed);
    }
    addTypesOfFormatThree();
    addOrcTable();
    addMaskedTable();
    Path large = directory.resolve("large");
    Table table = createLarge(large);
    expect("large", LongStream.range(0, 40_000).mapToObj(List::of).toList(), large, "--columns=id");
    expect(
        "chosen",
        List.of(List.of("u19999", 19_999L), Arrays.asList(null, 20_000L)),
        large,
        "--columns=user.name,id",
        "--where=id > 19998",
        "--limit=2");
    expect("empty", List.of(), large, "--where=id < 0");
    Files.delete(
        Path.of(
            table
                .currentSnapshot()
                .addedDataFiles(table.io())
                .iterator()
                .next()
                .location()
                .replaceFirst("^file:", "")));
    assertThat(scan("broken-late", large)).isOne();
    assertThat(directory.resolve("broken-late.arrows")).isNotEmptyFile();
    assertThat(scan("broken-early", large, "--where=id > 19998")).isOne();

    Map<String, JsonNode> verdicts = new HashMap<>();
    Programs.run(
            SharedData.projectRoot(),
            Map.of(),
            python(),
            "e2e-tests/src/test/python/arrow_streams.py",
            directory)
        .successfulOutput()
        .lines()
        .map(Json::parse)
        .forEach(verdict -> verdicts.put(Json.text(verdict, "name"), verdict));

    expected.forEach(
        (stream, rows) -> {
          JsonNode verdict = verdicts.get(stream);
          JsonNode wanted = Json.parse(Json.array().addPOJO(spelled(rows)).toString()).get(0);
          assertThat(verdict.get("pyarrow")).as(stream).isEqualTo(wanted);
          assertThat(verdict.get("datafusion")).as(stream).isEqualTo(wanted);
          assertThat(verdict.get("datafusion-mapped")).as(stream).isEqualTo(wanted);
          assertThat(verdict.get("duckdb").intValue()).as(stream).isEqualTo(rows.size());
          assertThat(verdict.get("polars").intValue()).as(stream).isEqualTo(rows.size());
        });
    assertThat(Json.list(verdicts.get("three"), "types", JsonNode::asText))
        .contains(
            "timestamp[ns]",
            "timestamp[ns, tz=UTC]",
            "null",
            "extension<arrow.uuid>",
            "date32[day]",
            "time64[us]",
            "timestamp[us, tz=UTC]",
            "decimal128(20, 2)");
    assertThat(verdicts.get("three").toString().replace("\\", ""))
        .contains(
            "arrow.parquet.variant",
            "geoarrow.wkb",
            "{\"crs\":\"EPSG:3857\"}",
            "\"crs\":\"OGC:CRS84\"",
            "\"edges\":\"spherical\"");
    for (String broken : List.of("broken-late", "broken-early")) {
      assertThat(Json.list(verdicts.get(broken), "refusals", JsonNode::asText))
          .containsExactly("pyarrow", "polars");
    }
  }

  @Test
  void theCommandFillsAPipeEndsQuietlyWhenItClosesAndRefusesATerminal() throws Exception {
    createLarge(directory.resolve("t"));
    Map<String, String> environment =
        Map.of(
            "PYTHON", python().toString(),
            "FIRN",
                System.getProperty(
                    "firn.command", SharedData.projectRoot().resolve("bin/firn").toString()));
    // In a checkout with newer sources, the launcher first builds the command, and says so.
    Programs.run(directory, environment, "bash", "-c", "\"$FIRN\" --version").successfulOutput();

    Programs.Result result =
        Programs.run(
            directory,
            environment,
            "bash",
            "-c",
            """
            "$FIRN" scan t --format arrow | "$PYTHON" -c 'import sys, pyarrow; print(pyarrow.ipc.open_stream(sys.stdin.buffer).read_all().num_rows, sys.stdin.buffer.read())'
            "$FIRN" scan t --format arrow | head -c 8 >/dev/null
            echo "${PIPESTATUS[0]}"
            "$PYTHON" -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$FIRN" scan t --format arrow </dev/null
            """);

    assertThat(result.successfulOutput())
        .startsWith("40000 b''\n141\n")
        .contains("would garble the terminal");
    assertThat(result.err()).isEmpty();
  }
}
