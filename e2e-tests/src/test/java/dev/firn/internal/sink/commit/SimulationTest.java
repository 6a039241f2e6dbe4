package dev.firn.internal.sink.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.sink.commit.Simulation.Kind;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.storage.Locations;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the {@link Simulation}, and shows that it would notice a broken committer. */
@Tag("slow")
class SimulationTest {
  private static final Map<Kind, Integer> SEEDS =
      Map.of(Kind.APPENDS, 300, Kind.CHANGES, 150, Kind.MANY_TABLES, 100, Kind.LEDGER, 100);
  private static final String LEDGER = "ingest-job/src/main/java/dev/firn/internal/ingest/ledger/";
  private static final String DATA = "parquet-io/src/main/java/dev/firn/internal/data/";
  private static final String SINK = "flink-sink/src/main/java/dev/firn/internal/sink/commit/";
  private static final String FORMAT = "table-format/src/main/java/dev/firn/internal/table/";
  private static final String JOB = "compaction-job/src/main/java/dev/firn/internal/maintenance/";
  private static final String CHECK =
      "ProgressCheck\\.countCommitted\\(attempt\\.result\\(\\), known\\)";

  @TempDir Path directory;

  static Stream<Arguments> troubles() {
    return Stream.of(
        Arguments.of(
            Kind.APPENDS,
            List.of(
                "is killed",
                "aborts checkpoint",
                "publish loses its reply",
                "publish lands late",
                "delete lands late",
                "open is lost",
                "create is lost",
                "finish is lost",
                "publish is lost",
                "replace is lost",
                "stat is lost",
                "list is lost",
                "delete is lost",
                "compacts",
                "drops a rewrite",
                "drops dead deletes",
                "drops a partition",
                "clusters manifests",
                "expires snapshots",
                "deletes orphans",
                "walk is lost",
                "fails with StateMismatchException",
                "fails with CommitUnknownException")),
        Arguments.of(
            Kind.CHANGES,
            List.of(
                "is killed",
                "publish loses its reply",
                "publish lands late",
                "compacts",
                "expires snapshots",
                "deletes orphans",
                "deletes rows",
                "updates rows",
                "merges rows",
                "overwrites rows",
                "deletes by equality",
                "converts equality deletes",
                "fails with StatementConflictException",
                "rolls back",
                "accepts a replay")),
        Arguments.of(
            Kind.MANY_TABLES,
            List.of(
                "is killed",
                "is replaced between the commits of two tables",
                "opens a table late",
                "is refused",
                "aborts checkpoint",
                "publish loses its reply",
                "publish lands late",
                "compacts",
                "expires snapshots",
                "deletes orphans",
                "deletes rows",
                "rolls back",
                "accepts a replay")),
        Arguments.of(
            Kind.LEDGER,
            List.of(
                "is killed",
                "is replaced between the commits of two tables",
                "loses to another run",
                "publish loses its reply",
                "publish lands late",
                "compacts",
                "expires snapshots",
                "deletes rows")));
  }

  /** e2e-tests/simulate runs more seeds, or repeats one. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("troubles")
  void theTablesFollowTheirModelsThrough(Kind kind, List<String> troubles) {
    Seeds seeds = new Seeds();
    for (int number = 0; number < SEEDS.get(kind); number++) {
      seeds.run(kind.seed(number));
    }

    assertThat(seeds.tally(kind).failedSeeds).as("the seeds whose failures are printed").isEmpty();
    assertThat(seeds.tally(kind).events.keySet())
        .as("the troubles that the seeds must include")
        .containsAll(troubles);
  }

  @Test
  void aSeedRepeatsItself() {
    for (long seed = 0; seed < 40; seed++) {
      assertThat(new Simulation(seed).run())
          .as("seed %d", seed)
          .isEqualTo(new Simulation(seed).run());
    }
  }

  @Test
  void apacheIcebergFindsTheRowsOfTheModelOfChangesInEverySnapshot() throws IOException {
    for (int number = 0; number < 10; number++) {
      long seed = Kind.CHANGES.seed(number);
      Simulation simulation = runOnDisk(seed);
      Table table = ApacheIceberg.load(Locations.toPath(simulation.tables.get(0).metadataFile()));

      assertThat(table.snapshots()).isNotEmpty();
      for (Snapshot snapshot : table.snapshots()) {
        assertThat(
                ApacheIceberg.rows(IcebergGenerics.read(table).useSnapshot(snapshot.snapshotId())))
            .as("seed %d", seed)
            .containsExactlyInAnyOrderElementsOf(
                ((ChangeModel) simulation.tables.get(0)).stateAt(snapshot.snapshotId()).rows());
      }
    }
  }

  @Test
  void apacheIcebergReadsEverySnapshotAndFindsTheRowsThatTheModelDoes() throws IOException {
    for (int number = 0; number < 20; number++) {
      long seed = Kind.APPENDS.seed(number);
      Simulation simulation = runOnDisk(seed);
      Path version = Locations.toPath(simulation.tables.get(0).metadataFile());
      Table table = ApacheIceberg.load(version);
      for (Snapshot snapshot : table.snapshots()) {
        assertThat(
                ApacheIceberg.rows(IcebergGenerics.read(table).useSnapshot(snapshot.snapshotId())))
            .hasSize(Integer.parseInt(snapshot.summary().get("total-records")));
      }
      assertThat(ApacheIceberg.ids(version))
          .as("seed %d", seed)
          .filteredOn(id -> id >= 0)
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(
              ((AppendModel) simulation.tables.get(0)).ids(SnapshotRef.MAIN));
    }
  }

  private Simulation runOnDisk(long seed) throws IOException {
    Path warehouse = directory.resolve("seed-" + seed);
    // The catalog compares a local table's directory with the one in its metadata.
    Files.createDirectories(warehouse.resolve("db/w"));
    Simulation simulation = new Simulation(seed, warehouse.toString());
    simulation.run();
    simulation.store.copyToDisk();
    return simulation;
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        Arguments.argumentSet(
            "no duplicate check",
            SINK + "TableCommitter.java",
            CHECK,
            // Old state is still refused, so that only duplicates can give this away.
            "0 * $0",
            "Duplicate rows"),
        Arguments.argumentSet(
            "a duplicate check on the first attempt only",
            SINK + "TableCommitter.java",
            "(?s)(private void publishUnlessCommitted.*)(" + CHECK + ")",
            "final java.util.Map<Object, Integer> checked = new java.util.IdentityHashMap<>(); $1 0 * $2 + checked.computeIfAbsent(known, first -> $2)",
            "Duplicate rows"),
        Arguments.argumentSet(
            "deleting the files of a commit in doubt",
            FORMAT + "commit/CommitLoop.java",
            "inDoubt\\.add\\(attempt\\);",
            "$0 attempt.deleteFiles();",
            "needs a deleted file"),
        Arguments.argumentSet(
            "trusting a version published after its base was deleted",
            FORMAT + "catalog/VersionFiles.java",
            " \\|\\| !isStillThere\\(base\\)",
            "",
            "Lost rows"),
        Arguments.argumentSet(
            "a rewrite that escapes newer equality deletes",
            JOB + "compaction/RewriteCheck.java",
            "hasNewEqualityDeletes = true;",
            "",
            "Wrong deletes"),
        Arguments.argumentSet(
            "orphan cleanup that ignores sinks",
            JOB + "orphans/PendingFiles.java",
            "file\\.ownerId\\(\\)",
            "\"\"",
            "needs a deleted file|refused without cause"));
  }

  @ParameterizedTest
  @MethodSource("faults")
  void theDefaultSeedsCatch(String source, String pattern, String replacement, String violation)
      throws Exception {
    assertCaught(Kind.APPENDS, source, pattern, replacement, violation);
  }

  static Stream<Arguments> faultsInUpserts() {
    return Stream.of(
        Arguments.argumentSet(
            "a stale position, from an earlier attempt",
            DATA + "upsert/UpsertResolver.java",
            "(?s)(private FileChanges resolve.*)(resolution\\.deleted\\(\\))",
            "final Map<Object, Map<dev.firn.internal.data.delete.LiveFile, Positions>> first = new java.util.HashMap<>(); $1 first.computeIfAbsent(flushes, unused -> $2)"),
        Arguments.argumentSet(
            "a sink that goes on after a rollback",
            SINK + "ProgressCheck.java",
            "Rollbacks\\.isRolledBack\\(table, progress",
            "false && $0"),
        Arguments.argumentSet(
            "a vector without the positions of the one before",
            DATA + "delete/DeletePublisher.java",
            "rows\\.getValue\\(\\)\\.addAll\\(live\\.deleted\\(\\)\\);",
            ""),
        Arguments.argumentSet(
            "a DELETE that leaves no tombstones",
            DATA + "upsert/UpsertResolver.java",
            "tombstones\\.addStored\\(deleted\\);",
            ""));
  }

  @ParameterizedTest
  @MethodSource("faultsInUpserts")
  void theDefaultSeedsOfUpsertsCatch(String source, String pattern, String replacement)
      throws Exception {
    assertCaught(Kind.CHANGES, source, pattern, replacement, "Wrong rows|without consent");
  }

  static Stream<Arguments> faultsInManyTables() {
    return Stream.of(
        Arguments.argumentSet(
            "a restore that finishes only one of its tables",
            Kind.MANY_TABLES,
            SINK + "OnDemandTables.java",
            "\\.sorted\\(\\)",
            "$0.limit(1)",
            "Lost rows"),
        Arguments.argumentSet(
            "a checkpoint without the state of the tables that are idle since a restore",
            Kind.MANY_TABLES,
            SINK + "OnDemandTables.java",
            "new HashMap<>\\(unopened\\)",
            "new HashMap<>()",
            "refused without cause"),
        Arguments.argumentSet(
            "old state that starts anew in a table that it does not know",
            Kind.MANY_TABLES,
            SINK + "OnDemandTables.java",
            "else if \\(job\\.restored\\(\\)\\.isPresent\\(\\)\\)",
            "else if (false)",
            "went on from state older than the table"),
        Arguments.argumentSet(
            "a failure of one table that goes unreported",
            Kind.MANY_TABLES,
            SINK + "TableCommitters.java",
            "failures\\.isEmpty\\(\\)",
            "$0 || failures.size() < tables.size()",
            "Lost rows|refused without cause"),
        Arguments.argumentSet(
            "a start that leaves the ledger's last batch unfinished",
            Kind.LEDGER,
            LEDGER + "ManyTablesLedger.java",
            "missing\\.put\\(name, part\\);",
            "",
            "Lost rows"),
        Arguments.argumentSet(
            "a table that does not check which batch it has",
            Kind.LEDGER,
            LEDGER + "TableProgress.java",
            "part == null",
            "true",
            // A table with a key rejects a file that it has, so there the job fails instead.
            "Duplicate rows|refused without cause"),
        Arguments.argumentSet(
            "offsets that move without a check of where they stood",
            Kind.LEDGER,
            LEDGER + "OffsetRange.java",
            "next\\.from != to\\.offset\\(\\)",
            "false",
            "Duplicate rows|Lost or duplicate changes"));
  }

  @ParameterizedTest
  @MethodSource("faultsInManyTables")
  void theDefaultSeedsOfManyTablesCatch(
      Kind kind, String source, String pattern, String replacement, String violation)
      throws Exception {
    assertCaught(kind, source, pattern, replacement, violation);
  }

  private void assertCaught(
      Kind kind, String source, String pattern, String replacement, String violation)
      throws Exception {
    java.lang.reflect.Method runSeeds =
        new Mutant(directory, source, pattern, replacement)
            .loadClass(Simulation.class.getName())
            .getMethod("runSeeds", String.class, int.class);

    assertThatThrownBy(() -> runSeeds.invoke(null, kind.name(), SEEDS.get(kind)))
        .cause()
        .hasMessageFindingMatch("^Seed \\d+: .*(" + violation + ")");
  }
}
