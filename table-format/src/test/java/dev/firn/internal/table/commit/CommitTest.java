package dev.firn.internal.table.commit;

import static dev.firn.internal.table.TestTables.appending;
import static dev.firn.internal.table.TestTables.file;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.FirnException;
import dev.firn.internal.table.HookedStorage;
import dev.firn.internal.table.TestTables;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.storage.Locations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommitTest {
  @TempDir Path path;

  private static Operation replacing(DataFile removed, DataFile added) {
    FileRemoval removal =
        new FileRemoval(
            manifest -> true, entry -> entry.file().location().equals(removed.location()));
    return attempt -> {
      removal.applyTo(attempt);
      attempt.addSnapshot(
          SnapshotRef.MAIN,
          new FileChanges("replace", List.of(new FileChanges.NewFile(added, null)), attempt.edit()),
          Map.of());
    };
  }

  private long avroFiles() throws IOException {
    try (Stream<Path> files = Files.list(path.resolve("metadata"))) {
      return files.filter(name -> name.toString().endsWith(".avro")).count();
    }
  }

  /** Runs {@code interference} between the first attempt's preparation and its commit. */
  private static Operation overtaken(Operation operation, Table other, Operation interference) {
    AtomicBoolean first = new AtomicBoolean(true);
    return attempt -> {
      operation.prepare(attempt);
      if (first.getAndSet(false)) {
        CommitLoop.commit(other, interference);
      }
    };
  }

  @Test
  void aConflictIsRetriedOnTheNewBaseAndLeavesNoFiles() throws IOException {
    Table table = TestTables.create(path, Map.of());
    CommitLoop.commit(
        table,
        overtaken(
            appending(file("slow", 0, 0)),
            TestTables.create(path, Map.of()),
            appending(file("fast", 0, 0))));

    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrder("slow", "fast");
    assertThat(avroFiles()).isEqualTo(4);
  }

  @Test
  void aCommitToAnotherBranchTakesTheSequenceNumber() throws IOException {
    Table table = TestTables.create(path, Map.of());
    CommitLoop.commit(
        table,
        overtaken(
            appending(file("main", 0, 0)),
            TestTables.create(path, Map.of()),
            attempt ->
                attempt.addSnapshot(
                    "audit", FileChanges.append(List.of(file("audit", 0, 0))), Map.of())));

    assertThat(TestTables.namesInIceberg(path)).containsExactly("main");
    assertThat(TestTables.inIceberg(path).currentSnapshot().sequenceNumber()).isEqualTo(2);
  }

  @Test
  void oneCommitCanHoldSeveralSnapshots() throws IOException {
    CommitLoop.commit(
        TestTables.create(path, Map.of()),
        attempt -> {
          appending(file("a", 0, 0)).prepare(attempt);
          appending(file("b", 0, 0)).prepare(attempt);
        });

    assertThat(path.resolve("metadata/version-hint.text")).hasContent("2");
    assertThat(TestTables.inIceberg(path).snapshots())
        .extracting(Snapshot::sequenceNumber)
        .containsExactly(1L, 2L);
    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrder("a", "b");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUnknownOutcomeIsSettledByLooking(boolean applied) throws IOException {
    TestTables.create(path, Map.of());
    AtomicBoolean first = new AtomicBoolean(true);
    Table table =
        TestTables.open(
            path,
            new HookedStorage() {
              @Override
              public boolean publish(String location, byte[] content) throws IOException {
                if (!first.getAndSet(false)) {
                  return super.publish(location, content);
                }
                throw new IOException(
                    "no reply, and published: " + (applied && super.publish(location, content)));
              }
            });

    TestTables.append(table, "a");

    assertThat(TestTables.namesInIceberg(path)).containsExactly("a");
    assertThat(avroFiles()).as("nothing is deleted while in doubt").isEqualTo(applied ? 2 : 4);
  }

  @Test
  void givingUpInDoubtSaysSo() throws IOException {
    TestTables.create(path, Map.of("commit.retry.num-retries", "2"));
    Table table =
        TestTables.open(
            path,
            new HookedStorage() {
              @Override
              public boolean publish(String location, byte[] content) throws IOException {
                throw new IOException("disk on fire");
              }
            });
    assertThatThrownBy(() -> TestTables.append(table, "a"))
        .isInstanceOf(CommitUnknownException.class)
        .hasMessageContainingAll("2 retries", "disk on fire");
  }

  @Test
  void expiryOfTheBaseDoesNotFailAWriter() throws IOException {
    Table table = TestTables.create(path, Map.of());
    TestTables.append(table, "a");
    AtomicBoolean first = new AtomicBoolean(true);
    CommitLoop.commit(
        table,
        attempt -> {
          if (first.getAndSet(false)) {
            TestTables.append(TestTables.create(path, Map.of()), "b");
            TestTables.inIceberg(path).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
          }
          appending(file("c", 0, 0)).prepare(attempt);
        });
    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrder("a", "b", "c");
  }

  @Test
  void expiryOfTheCurrentVersionDoesNotFailAReader() throws IOException {
    Table table = TestTables.create(path, Map.of());
    TestTables.append(table, "a");
    List<DataFile> files =
        table.readCurrent(
            version -> {
              if (version.history().lastSequenceNumber() == 1) {
                TestTables.append(TestTables.create(path, Map.of()), "b");
                TestTables.inIceberg(path)
                    .expireSnapshots()
                    .expireOlderThan(Long.MAX_VALUE)
                    .commit();
              }
              return Scan.currentFiles(table);
            });
    assertThat(files).hasSize(2);
  }

  @Test
  void manifestsMergeAsTheyAccumulateAndFilesKeepTheirSequenceNumbers() throws IOException {
    Table table = TestTables.create(path, Map.of("commit.manifest.min-count-to-merge", "5"));
    for (int i = 1; i <= 23; i++) {
      CommitLoop.commit(table, appending(file(String.valueOf(i), i, 0)));
    }

    org.apache.iceberg.Table iceberg = TestTables.inIceberg(path);
    assertThat(iceberg.snapshots())
        .allSatisfy(
            snapshot ->
                assertThat(snapshot.allManifests(iceberg.io())).hasSizeLessThanOrEqualTo(5));
    try (var tasks = iceberg.newScan().planFiles()) {
      assertThat(tasks)
          .hasSize(23)
          .allSatisfy(
              task ->
                  assertThat(task.file().location())
                      .endsWith("/" + task.file().dataSequenceNumber())
                      .endsWith("/" + task.file().fileSequenceNumber()));
    }
    try (var tasks =
        iceberg
            .newIncrementalAppendScan()
            .fromSnapshotExclusive(iceberg.history().get(3).snapshotId())
            .planFiles()) {
      assertThat(tasks).hasSize(19);
    }
  }

  @Test
  void aLargeAppendIsSplitOverManifests() throws IOException {
    Table table = TestTables.create(path, Map.of("commit.manifest.target-size-bytes", "10000"));
    CommitLoop.commit(
        table,
        appending(
            IntStream.range(0, 5_000).mapToObj(i -> file("f" + i, i, i)).toArray(DataFile[]::new)));

    org.apache.iceberg.Table iceberg = TestTables.inIceberg(path);
    assertThat(iceberg.currentSnapshot().allManifests(iceberg.io())).hasSizeGreaterThan(1);
    assertThat(TestTables.namesInIceberg(path)).hasSize(5_000).doesNotHaveDuplicates();
  }

  @Test
  void aReplaceSurvivesAnAppendAndSaysWhatItDid() throws IOException {
    Table table = TestTables.create(path, Map.of());
    CommitLoop.commit(table, appending(file("a", 0, 0), file("b", 0, 0)));
    CommitLoop.commit(
        table,
        overtaken(
            replacing(file("a", 0, 0), file("a2", 0, 0)),
            TestTables.create(path, Map.of()),
            appending(file("c", 0, 0))));

    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrder("a2", "b", "c");
    Snapshot snapshot = TestTables.inIceberg(path).currentSnapshot();
    assertThat(snapshot.operation()).isEqualTo("replace");
    assertThat(snapshot.summary())
        .containsAllEntriesOf(
            Map.of(
                "added-data-files",
                "1",
                "deleted-data-files",
                "1",
                "total-data-files",
                "3",
                "total-records",
                "30",
                "total-files-size",
                "300"));
  }

  @ParameterizedTest
  @CsvSource({"100,1", "2,2"})
  void aRetryUsesTheManifestsOfTheAttemptBeforeUnlessTheirSourcesWereMerged(
      String minCountToMerge, int written) throws IOException {
    Table other =
        TestTables.create(path, Map.of("commit.manifest.min-count-to-merge", minCountToMerge));
    CommitLoop.commit(other, appending(file("a", 0, 0), file("b", 0, 0)));
    TestTables.append(other, "c");
    Set<String> results = new HashSet<>();
    Operation replace = replacing(file("a", 0, 0), file("a2", 0, 0));

    CommitLoop.commit(
        TestTables.create(path, Map.of()),
        overtaken(
            attempt -> {
              replace.prepare(attempt);
              attempt.edit().results().forEach(manifest -> results.add(manifest.location()));
            },
            other,
            appending(file("d", 0, 0))));

    assertThat(results).hasSize(written);
    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrder("a2", "b", "c", "d");
    org.apache.iceberg.Table iceberg = TestTables.inIceberg(path);
    Set<String> used = new HashSet<>();
    for (Snapshot snapshot : iceberg.snapshots()) {
      used.add(snapshot.manifestListLocation());
      snapshot.allManifests(iceberg.io()).forEach(manifest -> used.add(manifest.path()));
    }
    assertThat(avroFiles()).isEqualTo(used.size());
    assertThat(iceberg.currentSnapshot().allManifests(iceberg.io()))
        .filteredOn(manifest -> results.contains(manifest.path()))
        .singleElement()
        .extracting(manifest -> manifest.sequenceNumber())
        .isEqualTo(4L);
  }

  @Test
  void aFailureToTidyUpDoesNotCostACommitItsFiles() throws IOException {
    Table other = TestTables.create(path, Map.of("commit.manifest.min-count-to-merge", "2"));
    CommitLoop.commit(other, appending(file("a", 0, 0), file("b", 0, 0)));
    TestTables.append(other, "c");
    AtomicBoolean failsOnce = new AtomicBoolean();
    Table table =
        TestTables.open(
            path,
            new HookedStorage() {
              @Override
              public boolean publish(String location, byte[] content) throws IOException {
                boolean published = super.publish(location, content);
                failsOnce.set(published);
                return published;
              }

              @Override
              public void delete(String location) throws IOException {
                if (failsOnce.getAndSet(false)) {
                  throw new FirnException("The catalog vends no credentials");
                }
                super.delete(location);
              }
            });

    // The other writer's merge leaves a manifest of the first attempt unused.
    CommitLoop.commit(
        table,
        overtaken(replacing(file("a", 0, 0), file("a2", 0, 0)), other, appending(file("d", 0, 0))));

    assertThat(failsOnce).isFalse();
    assertThat(TestTables.namesInIceberg(path)).containsExactlyInAnyOrder("a2", "b", "c", "d");
  }

  @Test
  void deleteFilesAreKeptByAppends() throws IOException {
    Table table = TestTables.create(path, Map.of());
    TestTables.append(table, "a");
    org.apache.iceberg.Table iceberg = TestTables.inIceberg(path);
    iceberg
        .newRowDelta()
        .addDeletes(
            FileMetadata.deleteFileBuilder(iceberg.spec())
                .ofEqualityDeletes(1)
                .withPath("/data/deletes.parquet")
                .withPartitionPath("ts_day=1970-01-01")
                .withFileSizeInBytes(1)
                .withRecordCount(1)
                .build())
        .commit();
    TestTables.append(table, "b");

    try (var tasks = TestTables.inIceberg(path).newScan().planFiles()) {
      assertThat(tasks)
          .extracting(task -> Locations.fileName(task.file().location()) + task.deletes().size())
          .containsExactlyInAnyOrder("a1", "b0");
    }

    List<String> planned = new ArrayList<>();
    new Scan(table.storage(), table.metadata(), TestTables.SCHEMA, Expression.Constant.TRUE)
        .contents(table.metadata().history().current().orElseThrow())
        .forEach(
            task ->
                planned.add(Locations.fileName(task.file().location()) + task.deletes().size()));
    assertThat(planned).containsExactly("a1", "b0");
  }
}
