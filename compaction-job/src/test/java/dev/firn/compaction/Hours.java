package dev.firn.compaction;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.IcebergDeletes;
import dev.firn.testing.IcebergValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/** A table of ids partitioned by the hour, which Apache Iceberg writes and reads. */
final class Hours {
  static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.optional(2, "ts", PrimitiveType.TIMESTAMPTZ));

  final Path path;
  final Table table;
  private long nextId;

  /** The properties are keys and values in turn. */
  Hours(Path path, String... properties) {
    Map<String, String> map = new HashMap<>();
    for (int i = 0; i < properties.length; i += 2) {
      map.put(properties[i], properties[i + 1]);
    }
    this.path = path;
    table = ApacheIceberg.create(path, SCHEMA, Partitioning.parse("hour(ts)", SCHEMA), map);
  }

  /** Commits that each add this many rows to each of the hours since 1970. */
  Hours fill(int commits, int rows, long... hours) throws IOException {
    for (int commit = 0; commit < commits; commit++) {
      List<List<Long>> batch = new ArrayList<>();
      for (long hour : hours) {
        for (int row = 0; row < rows; row++) {
          batch.add(List.of(nextId++, hour * Micros.PER_HOUR));
        }
      }
      ApacheIceberg.append(table, batch);
    }
    return this;
  }

  List<Long> allIds() {
    return LongStream.range(0, nextId).boxed().toList();
  }

  List<Long> ids() {
    return ApacheIceberg.ids(path).stream().sorted().toList();
  }

  List<DataFile> files() {
    return ApacheIceberg.files(path);
  }

  List<Long> rowsPerFile() {
    return files().stream().map(DataFile::recordCount).sorted().toList();
  }

  /** The file whose lowest id this is. */
  DataFile fileFrom(long id) {
    return files().stream()
        .filter(
            file ->
                Conversions.<Long>fromByteBuffer(Types.LongType.get(), file.lowerBounds().get(1))
                    == id)
        .findFirst()
        .orElseThrow();
  }

  void deletePositions(Map<DataFile, List<Long>> positions) throws IOException {
    RowDelta delta = table.newRowDelta();
    IcebergDeletes.byPosition(table, positions).forEach(delta::addDeletes);
    delta.commit();
  }

  /** Within the partition of a file. */
  void deleteIds(DataFile beside, long... ids) throws IOException {
    org.apache.iceberg.Schema key = table.schema().select("id");
    table
        .newRowDelta()
        .addDeletes(
            IcebergDeletes.byEquality(
                table,
                table.specs().get(beside.specId()),
                beside.partition(),
                key,
                LongStream.of(ids)
                    .mapToObj(id -> IcebergValues.toRecord(key.asStruct(), List.of(id)))
                    .toList()))
        .commit();
  }

  /** Records that the table is complete before an hour, as a sink does. */
  void completeBefore(long hour) {
    table.refresh();
    Snapshot head = table.currentSnapshot();
    table
        .updateProperties()
        .set(
            "firn.completeness.main",
            String.format(
                Locale.ROOT,
                "{\"snapshot-id\":%d,\"sequence-number\":%d,\"timestamp-ms\":%d,\"watermark\":%d}",
                head.snapshotId(),
                head.sequenceNumber(),
                head.timestampMillis(),
                hour * 3_600_000 - 1))
        .commit();
  }

  /** Changes the newest version in place, in ways that no API allows. */
  void edit(Consumer<ObjectNode> change) throws IOException {
    Path version =
        path.resolve(
            "metadata/v"
                + Files.readString(path.resolve("metadata/version-hint.text")).strip()
                + ".metadata.json");
    ObjectNode root = (ObjectNode) Json.parse(Files.readString(version));
    change.accept(root);
    Files.writeString(version, root.toString());
    Files.deleteIfExists(version.resolveSibling("." + version.getFileName() + ".crc"));
  }

  List<Snapshot> snapshots() {
    table.refresh();
    return StreamSupport.stream(table.snapshots().spliterator(), false).toList();
  }

  List<Long> snapshotIds() {
    return snapshots().stream().map(Snapshot::snapshotId).toList();
  }

  String total(String what) {
    table.refresh();
    return table.currentSnapshot().summary().get("total-" + what);
  }
}
