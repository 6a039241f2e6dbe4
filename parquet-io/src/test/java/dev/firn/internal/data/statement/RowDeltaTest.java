package dev.firn.internal.data.statement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.read.RowQuery;
import dev.firn.internal.data.read.RowReader;
import dev.firn.internal.data.read.Rows;
import dev.firn.internal.data.upsert.ChangeKind;
import dev.firn.internal.data.upsert.FlushedFiles;
import dev.firn.internal.data.upsert.PrimaryKey;
import dev.firn.internal.data.upsert.UnchangedColumns;
import dev.firn.internal.data.upsert.UpsertResolver;
import dev.firn.internal.data.upsert.UpsertWriter;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.LongVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.FileRemoval;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.Predicate.Operator;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Projection;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.storage.ForwardingStorage;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RetainedSnapshots;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements that others overtake between their read and their commit. */
class RowDeltaTest {
  private static final StructType COLUMNS =
      StructType.of(
          Field.required(1, "id", PrimitiveType.LONG), Field.optional(2, "n", PrimitiveType.LONG));

  @TempDir Path path;
  @TempDir Path spills;
  private Table table;

  private void create(boolean keyed, String... properties) throws IOException {
    Map<String, String> map = new HashMap<>();
    for (int i = 0; i < properties.length; i += 2) {
      map.put(properties[i], properties[i + 1]);
    }
    Schema schema = new Schema(0, COLUMNS, keyed ? List.of(1) : List.of());
    table =
        TableAddress.of(path.toString())
            .createIfMissing(
                Layout.of(schema, PartitionSpec.UNPARTITIONED), new TableProperties(map));
  }

  private WriteResources resources() {
    return new WriteResources(() -> 16 << 20, spills, 1 << 30);
  }

  private String fileName() {
    return DataFileNames.next(table.metadata().uuid(), "test", 0);
  }

  private static StructVector batch(List<List<Long>> rows) {
    StructVector batch = new StructVector(COLUMNS.fields());
    rows.forEach(row -> BoxedValues.append(batch, COLUMNS, row));
    return batch;
  }

  private List<DataFile> write(List<List<Long>> rows) throws IOException {
    try (PartitionedWriter writer =
        new PartitionedWriter(
            table.storage(),
            WriteTarget.of(table.metadata(), Map.of()),
            this::fileName,
            resources())) {
      writer.write(batch(rows));
      return writer.flush();
    }
  }

  /** Ids and values in turn. */
  private static List<List<Long>> rows(long... values) {
    return IntStream.range(0, values.length / 2)
        .mapToObj(i -> List.of(values[2 * i], values[2 * i + 1]))
        .toList();
  }

  private void append(long... values) throws IOException {
    FileChanges changes = FileChanges.append(write(rows(values)));
    CommitLoop.commit(table, attempt -> attempt.addSnapshot(SnapshotRef.MAIN, changes, Map.of()));
  }

  /** A sink's checkpoint. A negative value deletes. */
  private void upsert(List<List<Long>> rows) throws IOException {
    IntVector changes = new IntVector();
    BytesVector unchanged = new BytesVector();
    for (List<Long> row : rows) {
      changes.append(row.get(1) < 0 ? ChangeKind.DELETE : ChangeKind.UPSERT);
      UnchangedColumns.appendNone(unchanged);
    }
    TableMetadata version = table.refresh();
    try (UpsertWriter writer =
            new UpsertWriter(
                table.storage(),
                WriteTarget.of(version, Map.of()),
                PrimaryKey.of(version.schema()).orElseThrow(),
                this::fileName,
                resources());
        UpsertResolver resolver = new UpsertResolver(SnapshotRef.MAIN, resources())) {
      writer.write(batch(rows), changes, unchanged);
      FlushedFiles flush = new FlushedFiles(0, WrittenFiles.merge(writer.finish()));
      CommitLoop.commit(
          table,
          attempt ->
              resolver.publish(
                  attempt, table.storage(), List.of(flush), Map.of(SinkId.SUMMARY_KEY, "sink")));
      table
          .storage()
          .deleteQuietly(new WrittenFiles(List.of(), flush.files().deleteFiles()).locations());
    }
  }

  /** As another engine does, in a new order and with new row ids. */
  private void compact() throws IOException {
    List<List<Long>> rows = new ArrayList<>(stored());
    Collections.reverse(rows);
    List<FileChanges.NewFile> added =
        write(rows).stream().map(file -> new FileChanges.NewFile(file, null)).toList();
    CommitLoop.commit(
        table,
        attempt -> {
          new FileRemoval(manifest -> true, entry -> true).applyTo(attempt);
          attempt.addSnapshot(
              SnapshotRef.MAIN, new FileChanges(Snapshot.REPLACE, added, attempt.edit()), Map.of());
        });
  }

  private List<List<Long>> stored() {
    return ApacheIceberg.rows(path).stream()
        .map(row -> List.of((Long) row.get(0), (Long) row.get(1)))
        .toList();
  }

  private record Pending(Statement statement, StatementOutput output) {}

  /** The job of a statement, in one writer. Without an increment, it is a DELETE. */
  private Pending run(Predicate<List<Long>> where, Long increment) throws IOException {
    return run(Statement.Kind.POSITIONS, where, increment);
  }

  private Pending run(Statement.Kind kind, Predicate<List<Long>> where, Long increment)
      throws IOException {
    TableMetadata version = table.refresh();
    Schema schema = version.schema();
    Statement statement =
        Statement.of(
            kind, version, SnapshotRef.MAIN, Expression.Constant.TRUE, List.of(), Map.of());
    Map<String, Positions> positions = new HashMap<>();
    List<List<Long>> updated = new ArrayList<>();
    RowQuery query =
        RowQuery.of(version, schema, Projection.of(COLUMNS), Expression.Constant.TRUE, true);
    try (RowReader reader = new RowReader(table.storage(), query, 1 << 20)) {
      new Scan(table.storage(), version, schema, Expression.Constant.TRUE)
          .contents(version.history().current().orElseThrow())
          .forEach(
              task -> {
                reader.open(task, Slice.WHOLE);
                for (Rows rows = reader.next(); rows != null; rows = reader.next()) {
                  for (int i = 0; i < rows.count(); i++) {
                    long id = ((LongVector) rows.vectors().child(0)).get(rows.row(i));
                    long n = ((LongVector) rows.vectors().child(1)).get(rows.row(i));
                    if (where.test(List.of(id, n))) {
                      positions
                          .computeIfAbsent(task.file().location(), unused -> new Positions())
                          .add(rows.firstPosition() + rows.row(i));
                      if (increment != null) {
                        updated.add(List.of(id, n + increment));
                      }
                    }
                  }
                }
                return true;
              });
    }
    return new Pending(
        statement,
        new StatementOutput(
            new WrittenFiles(write(updated), List.of()),
            positions,
            RowDelta.writeDeletes(table, statement, positions)));
  }

  /** A MERGE that has found no row for these, and inserts them. */
  private Pending mergeInserting(long... values) throws IOException {
    return new Pending(
        Statement.of(
            Statement.Kind.MERGE,
            table.refresh(),
            SnapshotRef.MAIN,
            Expression.Constant.TRUE,
            List.of(),
            Map.of()),
        StatementOutput.of(new WrittenFiles(write(rows(values)), List.of())));
  }

  private void commit(Pending pending) throws IOException {
    RowDelta.commit(
        TableAddress.of(path.toString()).open(), pending.statement, pending.output, resources());
  }

  private Table openWith(Storage storage) throws IOException {
    String warehouse = Locations.normalize(path.getParent().toString());
    return Table.load(
            new DirectoryCatalog(storage, warehouse),
            TableAddress.of(path.toString()).name(),
            storage)
        .orElseThrow();
  }

  /** Of the rows whose value is 99. */
  private Statement overwriteOf99() throws IOException {
    return Statement.of(
        Statement.Kind.OVERWRITE,
        table.refresh(),
        SnapshotRef.MAIN,
        dev.firn.internal.table.expression.Predicate.of(2, Operator.IN, 99L),
        List.of(),
        Map.of());
  }

  private void assertRows(long... values) {
    assertThat(stored()).containsExactlyInAnyOrderElementsOf(rows(values));
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void eachStatementHasTheEffectOfComingBeforeAllThatOvertookIt(String version) throws Exception {
    create(true, "format-version", version);
    Random random = new Random(Integer.parseInt(version));
    Map<Long, Long> model = new HashMap<>();
    LongStream.range(0, 40).forEach(id -> model.put(id, id));
    upsert(model.keySet().stream().map(id -> List.of(id, id)).toList());

    for (int round = 0; round < 8; round++) {
      long remainder = random.nextInt(3);
      Long increment = round % 2 == 0 ? Long.valueOf(100) : null;
      Pending pending = run(row -> row.get(1) % 3 == remainder, increment);
      for (Long id : List.copyOf(model.keySet())) {
        model.compute(
            id,
            (unused, n) -> n % 3 != remainder ? n : increment == null ? null : (Long) (n + 100));
      }
      for (int step = 0; step < 4; step++) {
        if (random.nextInt(3) == 0) {
          compact();
        } else {
          List<List<Long>> changes =
              random.longs(6, 0, 40).mapToObj(id -> List.of(id, random.nextLong(-20, 80))).toList();
          upsert(changes);
          changes.forEach(
              row -> model.compute(row.get(0), (id, n) -> row.get(1) < 0 ? null : row.get(1)));
        }
      }
      commit(pending);

      assertThat(stored())
          .as("round " + round)
          .containsExactlyInAnyOrderElementsOf(
              model.entrySet().stream().map(row -> List.of(row.getKey(), row.getValue())).toList());
    }
    RetainedSnapshots.assertStorageMatches(path);
  }

  @Test
  void onlyTheVectorsThatHaveGoneStaleAreWrittenAgain() throws Exception {
    create(true, "format-version", "3");
    upsert(rows(1, 0, 2, 0, 3, 0));
    upsert(rows(4, 0, 5, 0));
    Pending delete = run(row -> row.get(0) == 1 || row.get(0) == 4, null);
    upsert(rows(2, 1));

    commit(delete);

    assertRows(2, 1, 3, 0, 5, 0);
    org.apache.iceberg.Table after = ApacheIceberg.load(path);
    assertThat(after.currentSnapshot().addedDeleteFiles(after.io()))
        .extracting(file -> delete.output.deletes().locations().contains(file.location()))
        .containsExactlyInAnyOrder(true, false);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void theRowsOfOneFileMayComeFromTwoWritersAndFromTwoStatements(String version) throws Exception {
    create(false, "format-version", version);
    append(1, 0, 2, 0, 3, 0, 4, 0);
    Pending first = run(row -> row.get(0) == 1, null);
    Pending second = run(row -> row.get(0) == 2, null);
    Pending other = run(row -> row.get(0) == 2 || row.get(0) == 3, null);

    commit(
        new Pending(first.statement, StatementOutput.merge(List.of(first.output, second.output))));
    assertRows(3, 0, 4, 0);
    commit(other);

    assertRows(4, 0);
    RetainedSnapshots.assertStorageMatches(path);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void movedRowsWithoutAUniqueKeyAreFoundByAllTheirValues(boolean keyed) throws Exception {
    create(keyed);
    append(1, 5, 1, 5, 1, 6, 2, 5);
    Pending update = run(row -> row.equals(List.of(1L, 5L)), 10L);
    append(1, 5, 1, 7);
    compact();

    commit(update);

    assertRows(1, 15, 1, 15, 1, 6, 2, 5, 1, 5, 1, 7);
  }

  @Test
  void aMergeLandsBesideASinkUnlessThatHasAddedOneOfItsKeys() throws Exception {
    create(true);
    upsert(rows(1, 0, 9, 0));
    Pending lands = mergeInserting(2, 1);
    Pending overtaken = mergeInserting(3, 1);
    upsert(rows(1, 5, 3, 5));
    compact();
    commit(lands);
    assertThatThrownBy(() -> commit(overtaken))
        .hasMessageContaining("the key (id = 3) in the table twice");
    assertRows(1, 5, 2, 1, 3, 5, 9, 0);
  }

  @Test
  void aMergeKeepsItsChangesIfTheStoreFailsWhileItsKeysAreChecked() throws Exception {
    create(true);
    upsert(rows(1, 10, 2, 10, 3, 10));
    Pending merge = run(Statement.Kind.MERGE, row -> row.get(0) == 1, 1L);
    upsert(rows(2, 20));
    compact();
    String newRows = merge.output.files().dataFiles().get(0).location();
    AtomicInteger laterManifests = new AtomicInteger();
    Storage failing =
        new ForwardingStorage(table.storage()) {
          private boolean isChecking;

          @Override
          public InputFile open(String location) throws IOException {
            isChecking |= location.equals(newRows);
            if (isChecking && location.endsWith(".avro") && laterManifests.getAndIncrement() == 0) {
              throw new IOException("No answer");
            }
            return super.open(location);
          }
        };
    DirectoryCatalog catalog = new DirectoryCatalog(table.storage(), path.getParent().toString());

    RowDelta.commit(
        Table.load(catalog, TableAddress.of(path.toString()).name(), failing).orElseThrow(),
        merge.statement,
        merge.output,
        resources());

    assertThat(laterManifests).hasPositiveValue();
    assertRows(1, 11, 2, 20, 3, 10);
  }

  @Test
  void anOverwriteIsRefusedIfARollbackBringsBackRowsOfAFileThatItWouldDrop() throws Exception {
    create(true, "format-version", "2");
    upsert(rows(1, 10, 2, 10));
    upsert(rows(3, 10, 4, 10));
    Statement overwrite = overwriteOf99();
    StatementOutput output = StatementOutput.of(new WrittenFiles(write(rows(1, 99)), List.of()));
    upsert(rows(2, -1, 3, -1));
    Table overtaken =
        openWith(
            new ForwardingStorage(table.storage()) {
              @Override
              public InputFile open(String location) throws IOException {
                // The first search reads the data files, before any attempt.
                if (location.endsWith(".parquet")) {
                  ApacheIceberg.load(path)
                      .manageSnapshots()
                      .rollbackTo(overwrite.readSnapshotId())
                      .commit();
                }
                return super.open(location);
              }
            });

    assertThatThrownBy(() -> RowDelta.commit(overtaken, overwrite, output, resources()))
        .hasMessageContaining("rolled back");
    assertRows(1, 10, 2, 10, 3, 10, 4, 10);
  }

  @Test
  void aVectorThatIsGoneWhenTheWritersReadItIsLeftToTheCommit() throws Exception {
    create(true, "format-version", "3");
    upsert(rows(1, 0, 2, 0, 3, 0, 4, 0));
    upsert(rows(2, -1));
    Pending delete = run(row -> row.get(0) == 1, null);
    Table stale = TableAddress.of(path.toString()).open();
    org.apache.iceberg.Table read = ApacheIceberg.load(path);
    String vector = read.currentSnapshot().addedDeleteFiles(read.io()).iterator().next().location();
    upsert(rows(3, -1));
    table.storage().delete(vector);

    assertThat(RowDelta.writeDeletes(stale, delete.statement, delete.output.positions()).files())
        .isEmpty();
  }

  @Test
  void anOverwriteLandsThoughTheSnapshotThatItFirstSearchesExpires() throws Exception {
    create(false);
    append(1, 99, 2, 10);
    Statement overwrite = overwriteOf99();
    StatementOutput output = StatementOutput.of(new WrittenFiles(write(rows(3, 99)), List.of()));
    String searched = table.metadata().history().current().orElseThrow().manifestList();
    Storage overtaken =
        new ForwardingStorage(table.storage()) {
          @Override
          public InputFile open(String location) throws IOException {
            if (location.equals(searched) && stat(location).isPresent()) {
              append(4, 10);
              ApacheIceberg.load(path).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
            }
            return super.open(location);
          }
        };

    RowDelta.commit(openWith(overtaken), overwrite, output, resources());

    assertRows(2, 10, 3, 99, 4, 10);
  }

  @Test
  void ofTwoMergesThatAddRowsToATableWithoutAKeyTheLaterIsRefused() throws Exception {
    create(false);
    append(1, 0);
    Pending first = mergeInserting(2, 1);
    Pending second = mergeInserting(2, 1);
    commit(first);
    assertThatThrownBy(() -> commit(second))
        .hasMessageContaining("that the MERGE might have matched");
    assertRows(1, 0, 2, 1);
  }

  @Test
  void anUpdateThatRaisesTheSequenceBeatsOnlyTheSmallerChanges() throws Exception {
    create(true, "sequence.field", "n");
    upsert(rows(1, 10, 2, 10, 3, 10, 4, 10));
    Pending update = run(row -> true, 10L);
    upsert(rows(1, 15, 2, 25, 3, 5));

    commit(update);

    assertRows(1, 20, 2, 25, 3, 20, 4, 20);
  }

  @ParameterizedTest
  @CsvSource({"merge-engine, partial-update", "firn.unchanged-values, true"})
  void anUpdateIsRefusedWhereAPartialUpdateHasCarriedItsOldValuesOver(String property, String value)
      throws Exception {
    create(true, property, value);
    upsert(rows(1, 10, 2, 10, 3, 10));
    Pending update = run(row -> true, 1L);
    upsert(rows(1, 10, 2, -1));
    commit(update);
    assertRows(1, 11, 3, 11);

    Pending overtaken = run(row -> true, 1L);
    upsert(rows(1, 50));

    assertThatThrownBy(() -> commit(overtaken)).hasMessageContaining("partial update");
    assertRows(1, 50, 3, 11);
  }
}
