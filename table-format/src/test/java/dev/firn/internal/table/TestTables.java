package dev.firn.internal.table;

import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.ColumnMetrics;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.Values;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.hadoop.HadoopTables;

/** A small table whose data files exist only as descriptions. */
public final class TestTables {
  public static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.optional(2, "ts", PrimitiveType.TIMESTAMPTZ),
          Field.optional(3, "name", PrimitiveType.STRING));

  private TestTables() {}

  public static Table create(Path path, Map<String, String> properties) throws IOException {
    return TableAddress.of(path.toString())
        .createIfMissing(
            Layout.of(SCHEMA, Partitioning.parse("day(ts)", SCHEMA)),
            new TableProperties(properties));
  }

  public static Table open(Path path, Storage storage) throws IOException {
    return Table.load(
            new DirectoryCatalog(storage, "file://" + path.getParent()),
            TableName.of(path.getFileName().toString()),
            storage)
        .orElseThrow();
  }

  /** Ten rows on one day, with ids from {@code firstId}. */
  public static DataFile file(String name, int day, long firstId) {
    ColumnMetrics ids =
        new ColumnMetrics(
            80L,
            10L,
            0L,
            null,
            Values.toBytes(PrimitiveType.LONG, firstId),
            Values.toBytes(PrimitiveType.LONG, firstId + 9));
    return new DataFile(
        "file:///data/" + name,
        DataFile.PARQUET,
        0,
        Partition.of(day),
        10,
        100,
        Map.of(1, ids),
        List.of(4L),
        0,
        null);
  }

  public static Operation appending(DataFile... files) {
    return attempt ->
        attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(List.of(files)), Map.of());
  }

  public static void append(Table table, String name) throws IOException {
    CommitLoop.commit(table, appending(file(name, 0, 0)));
  }

  public static org.apache.iceberg.Table inIceberg(Path path) {
    return new HadoopTables(new Configuration()).load(path.toString());
  }

  /** The names of the current files, according to Apache Iceberg. */
  public static List<String> namesInIceberg(Path path) throws IOException {
    List<String> names = new ArrayList<>();
    try (var tasks = inIceberg(path).newScan().planFiles()) {
      tasks.forEach(task -> names.add(Locations.fileName(task.file().location())));
    }
    return names;
  }
}
