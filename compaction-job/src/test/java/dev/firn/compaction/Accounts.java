package dev.firn.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.data.upsert.Change;
import dev.firn.internal.data.upsert.PrimaryKey;
import dev.firn.internal.data.upsert.UpsertWriter;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.EqualityScope;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;

/** A table of balances by id, written as the sink writes it, and what it should hold. */
final class Accounts {
  private static final Schema SCHEMA =
      new Schema(
          0,
          StructType.of(
              Field.required(1, "id", PrimitiveType.LONG),
              Field.optional(2, "balance", PrimitiveType.LONG)),
          List.of(1));

  private final Path path;
  private final Table table;
  private final Map<Long, Long> expected = new TreeMap<>();

  Accounts(Path path, String partitioning, int version) throws IOException {
    this.path = path;
    table =
        TableAddress.of(path.toString())
            .createIfMissing(
                Layout.of(SCHEMA, Partitioning.parse(partitioning, SCHEMA)),
                new TableProperties(Map.of("format-version", String.valueOf(version))));
  }

  /** Commits one checkpoint. A null balance deletes. */
  void set(Long balance, LongStream ids) throws IOException {
    StructVector rows = new StructVector(SCHEMA.fields());
    IntVector changes = new IntVector();
    ids.forEach(
        id -> {
          BoxedValues.append(rows, SCHEMA.struct(), List.of(id, balance == null ? 0 : balance));
          changes.append(balance == null ? Change.DELETE : Change.UPSERT);
          expected.compute(id, (unused, old) -> balance);
        });
    try (UpsertWriter writer =
        new UpsertWriter(
            table.storage(),
            WriteTarget.of(table.refresh(), Map.of()),
            PrimaryKey.of(SCHEMA).orElseThrow(),
            () -> DataFileNames.next(table.metadata().uuid(), "test", 0),
            new WriteResources(() -> 32 << 20, path, 0))) {
      writer.write(rows, changes);
      WrittenFiles files = WrittenFiles.merge(writer.finish());
      CommitLoop.commit(
          table,
          attempt ->
              attempt.addSnapshot(
                  SnapshotRef.MAIN,
                  FileChanges.adding(
                      files.dataFiles(),
                      EqualityScope.widen(attempt, SnapshotRef.MAIN, files.deleteFiles())),
                  Map.of()));
    }
  }

  void assertRows() {
    assertThat(ApacheIceberg.rows(path).stream().map(row -> row.get(0) + "=" + row.get(1)).sorted())
        .isEqualTo(expected.entrySet().stream().map(Object::toString).sorted().toList());
  }

  /** The live ones, as Apache Iceberg finds them. */
  List<DeleteFile> deleteFiles() throws IOException {
    org.apache.iceberg.Table current = ApacheIceberg.load(path);
    List<DeleteFile> files = new ArrayList<>();
    for (ManifestFile manifest : current.currentSnapshot().deleteManifests(current.io())) {
      try (var reader = ManifestFiles.readDeleteManifest(manifest, current.io(), current.specs())) {
        reader.forEach(file -> files.add(file.copy()));
      }
    }
    return files;
  }
}
