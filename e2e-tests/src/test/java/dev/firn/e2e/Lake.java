package dev.firn.e2e;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.cli.Firn;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.table.catalog.Catalog;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.load.CatalogOptions;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.Storage;
import dev.firn.testing.SharedData;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A catalog for a test: its options, and ways to fill and read its tables. */
record Lake(Map<String, String> options) {
  static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.optional(2, "part", PrimitiveType.STRING));
  static final Layout LAYOUT = Layout.of(SCHEMA, Partitioning.parse("part", SCHEMA));

  /** The options are keys and values in turn, over some others. */
  static Lake of(Map<String, String> base, String... more) {
    Map<String, String> options = new HashMap<>(base);
    for (int i = 0; i < more.length; i += 2) {
      options.put(more[i], more[i + 1]);
    }
    return new Lake(options);
  }

  Catalog connect() {
    return CatalogOptions.of(options).connect();
  }

  TableAddress address(String name) {
    return new TableAddress(CatalogOptions.of(options), TableName.parse(name));
  }

  Table create(String name, String... properties) throws IOException {
    return address(name)
        .createIfMissing(LAYOUT, new TableProperties(of(Map.of(), properties).options));
  }

  Path file(Path directory) throws IOException {
    return Files.write(
        Files.createTempFile(directory, "catalog", ".properties"),
        options.entrySet().stream()
            .map(option -> option.getKey() + " = " + option.getValue())
            .toList());
  }

  String ddl(String database, String table) {
    return "CREATE TABLE t (id BIGINT NOT NULL, part STRING) WITH ('connector' = 'firn', 'partitioning' = 'part', "
        + of(options, "catalog-database", database, "catalog-table", table).optionsInSql()
        + ")";
  }

  String optionsInSql() {
    return options.entrySet().stream()
        .map(option -> "'" + option.getKey() + "' = '" + option.getValue() + "'")
        .collect(Collectors.joining(", "));
  }

  static List<DataFile> write(
      Storage storage, TableMetadata table, LongStream ids, LongFunction<String> part)
      throws IOException {
    StructVector batch = new StructVector(SCHEMA.fields());
    ids.forEach(id -> BoxedValues.append(batch, SCHEMA.struct(), List.of(id, part.apply(id))));
    try (PartitionedWriter writer =
        new PartitionedWriter(
            storage,
            WriteTarget.of(table, Map.of()),
            () -> DataFileNames.next(table.uuid(), "test", 0),
            new WriteResources(
                () -> 32 << 20, Path.of(System.getProperty("java.io.tmpdir")), 1 << 30))) {
      writer.write(batch);
      return writer.flush();
    }
  }

  static Operation appending(Table table, long... ids) throws IOException {
    List<DataFile> files = write(table.storage(), table.metadata(), LongStream.of(ids), id -> "a");
    return attempt -> attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(files), Map.of());
  }

  static void append(Table table, long... ids) throws IOException {
    CommitLoop.commit(table, appending(table, ids));
  }

  /** Runs the command in this JVM with this catalog. */
  Programs.Result firn(Path directory, Object... arguments) throws IOException {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int code =
        Firn.run(
            new PrintWriter(out),
            new PrintWriter(err),
            Stream.concat(
                    Stream.of(arguments), Stream.of("--catalog", file(directory), "--verbose"))
                .map(String::valueOf)
                .toArray(String[]::new));
    return new Programs.Result(code, out.toString(), err.toString());
  }

  List<Long> ids(Path directory, String name) throws IOException {
    return firn(directory, "scan", name)
        .successfulOutput()
        .lines()
        .map(line -> Json.parse(line).get("id").longValue())
        .sorted()
        .toList();
  }

  /** Runs a command of the PyIceberg script on a table, with its catalog given as properties. */
  static String pyIceberg(Map<String, String> catalog, String command, String table)
      throws Exception {
    ObjectNode json = Json.object();
    catalog.forEach(json::put);
    return Programs.run(
            SharedData.projectRoot(),
            Map.of(),
            Programs.tool("python"),
            "e2e-tests/src/test/python/catalog.py",
            json,
            command,
            table)
        .successfulOutput()
        .strip();
  }

  /** How PyIceberg spells the way to MinIO. */
  static Map<String, String> pyMinio() throws Exception {
    return Map.of(
        "s3.endpoint",
        Minio.endpoint(),
        "s3.region",
        "us-east-1",
        "s3.access-key-id",
        Minio.KEY,
        "s3.secret-access-key",
        Minio.SECRET);
  }
}
