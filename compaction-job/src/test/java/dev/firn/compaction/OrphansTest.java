package dev.firn.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.maintenance.job.MaintenanceFlags;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.storage.Locations;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RetainedSnapshots;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OrphansTest {
  @TempDir Path root;
  private Path path;
  private Hours hours;

  @BeforeEach
  void fill() throws IOException {
    path = root.resolve("table");
    hours = new Hours(path).fill(1, 1, 0);
  }

  private Path plant(String name, Duration age) throws IOException {
    Path file = path.resolve(name).normalize();
    Files.createDirectories(file.getParent());
    return Files.setLastModifiedTime(
        Files.createFile(file), FileTime.from(Instant.now().minus(age)));
  }

  private String named(String owner, long checkpoint) {
    return DataFileNames.next(hours.table.uuid().toString(), owner, checkpoint);
  }

  private static Stream<Boolean> exist(Path... files) {
    return Stream.of(files).map(Files::exists);
  }

  @Test
  void byDefaultOnlyFirnsOwnFilesGoAfterThreeDays() throws Exception {
    RetainedSnapshots.age(path, Duration.ofDays(9));
    Path old = plant("data/ts_hour=x/" + named("gone", 1), Duration.ofDays(4));
    Path temporary = plant("metadata/.firn-1.tmp", Duration.ofDays(4));
    Path young = plant("data/" + named("gone", 2), Duration.ofDays(2));
    Path foreign = plant("data/spark.parquet", Duration.ofDays(9));

    Maintenance run = Maintenance.once(path);

    assertThat(exist(old, temporary, young, foreign)).containsExactly(false, false, true, true);
    assertThat(run.lines).anyMatch(line -> line.contains("spark.parquet: not named by Firn"));
    RetainedSnapshots.readInFull(path);
  }

  @Test
  void anAgeUnderADayAppliesOnlyToFilesThatFirnDidNotName() throws Exception {
    dev.firn.internal.table.load.Table opened = TableAddress.of(path.toString()).open();
    Set<Path> before = listMetadata();
    // The manifests of a commit that is under way while the cleanup runs.
    CommitLoop.commit(
        opened,
        attempt -> {
          attempt.addSnapshot("main", FileChanges.append(List.of()), Map.of());
          Path foreign = plant("data/spark.parquet", Duration.ofMinutes(2));
          Path manifest = plant("metadata/spark-m0.avro", Duration.ofMinutes(2));
          Path recent = plant("data/recent.parquet", Duration.ZERO);
          Path own = plant("data/" + named("open", 1), Duration.ofHours(23));
          Path ownOld = plant("data/" + named("gone", 1), Duration.ofHours(25));
          RetainedSnapshots.age(path.resolve("metadata"), Duration.ofHours(23));
          Assertions.assertDoesNotThrow(
              () -> Maintenance.once(path, "--orphans-older-than", "1min"));
          assertThat(exist(foreign, manifest, recent, own, ownOld))
              .containsExactly(false, false, true, true, false);
        });

    assertThat(listMetadata()).containsAll(before);
    assertThat(hours.snapshots()).hasSize(2);
    RetainedSnapshots.readInFull(path);
    assertThat(MaintenanceFlags.parse("--orphans-older-than", "23h").settings("t").warning())
        .get()
        .asString()
        .contains("another engine");
    assertThat(MaintenanceFlags.parse("--orphans-older-than", "24h").settings("t").warning())
        .isEmpty();
  }

  private Set<Path> listMetadata() throws IOException {
    try (Stream<Path> files = Files.list(path.resolve("metadata"))) {
      return files.filter(file -> !file.toString().endsWith(".crc")).collect(Collectors.toSet());
    }
  }

  @Test
  void aRegisteredSinkKeepsTheFilesThatItHasNotPassed() throws Exception {
    hours
        .table
        .updateProperties()
        .set("firn.owner.aa.op", "live.main")
        .set("firn.owner.bb.op", "new.main")
        .set(
            "firn.sink.live.main",
            "{\"run-id\":\"r\",\"checkpoint-id\":7,\"snapshot-id\":1,\"sequence-number\":0,\"timestamp-ms\":"
                + Instant.now().minus(Duration.ofDays(20)).toEpochMilli()
                + "}")
        .commit();
    Path passed = plant("data/" + named("aa", 6), Duration.ofDays(30));
    Path pending = plant("data/" + named("aa", 8), Duration.ofDays(30));
    Path idUsedAgain = plant("data/" + named("aa", 6), Duration.ofDays(10));
    Path first = plant("data/" + named("bb", 1), Duration.ofDays(30));

    Maintenance run = Maintenance.once(path, "--orphans-older-than", "0s");

    assertThat(exist(passed, pending, idUsedAgain, first)).containsExactly(false, true, true, true);
    assertThat(run.lines)
        .anyMatch(
            line -> line.contains("Keeps 2 files") && line.contains("sink live may still commit"));
  }

  @Test
  void whatMayNotBeThisTablesIsReportedAndKept() throws Exception {
    Duration old = Duration.ofDays(30);
    Hours nested = new Hours(path.resolve("data/nested")).fill(1, 1, 0);
    RetainedSnapshots.age(path, old);
    hours.table.updateProperties().set("write.data.path", "file://" + root + "/shared").commit();
    List<Path> kept =
        List.of(
            plant("data/" + DataFileNames.next(UUID.randomUUID().toString(), "aa", 1), old),
            plant("data/notes.txt", old),
            plant("data/_SUCCESS", old),
            plant("checkpoints/chk-1/state.avro", old),
            plant("../shared/theirs.parquet", old),
            plant("../elsewhere/linked.parquet", old));
    Files.createSymbolicLink(path.resolve("data/link"), root.resolve("elsewhere"));
    Path ours = plant("../shared/" + named("gone", 1), old);

    Maintenance run = Maintenance.once(path, "--orphans-older-than", "0s");

    assertThat(kept).allMatch(Files::exists);
    assertThat(ours).doesNotExist();
    assertThat(nested.ids()).containsExactly(0L);
    assertThat(String.join("\n", run.lines))
        .contains(
            "written for another table",
            "not a kind of file that a table has",
            "outside the table's directory",
            "nested holds the metadata of another table");
  }

  @Test
  void nothingGoesWhereAnotherCatalogHasATableInTheSameDirectory() throws Exception {
    plant("metadata/00003-" + UUID.randomUUID() + ".metadata.json", Duration.ZERO);
    Path foreign = plant("data/theirs.parquet", Duration.ofDays(30));

    Maintenance.once(path, "--orphans-older-than", "0s");

    assertThat(foreign).exists();
  }

  @Test
  void aDataDirectoryThatIsALinkMayBeShared() throws Exception {
    Path volume = Files.move(path.resolve("data"), root.resolve("volume"));
    Files.createSymbolicLink(path.resolve("data"), volume);
    Path theirs = plant("../volume/theirs.parquet", Duration.ofDays(30));

    Maintenance.once(path, "--orphans-older-than", "7d");

    assertThat(theirs).exists();
  }

  @Test
  void filesStayThatTheTableReachesByAnotherPath() throws Exception {
    Path alias = Files.createSymbolicLink(root.resolve("alias"), path.resolve("data"));
    DataFile file =
        ApacheIceberg.write(hours.table, List.of(List.of(7L, 5 * Micros.PER_HOUR))).get(0);
    hours
        .table
        .newAppend()
        .appendFile(
            DataFiles.builder(hours.table.spec())
                .copy(file)
                .withPath(alias + "/" + Locations.fileName(file.location()))
                .build())
        .stageOnly()
        .commit();

    Maintenance.once(path, "--orphans-older-than", "0s");

    assertThat(Locations.toPath(file.location())).exists();
  }

  @Test
  void nothingIsDeletedWhileGarbageCollectionIsOff() throws Exception {
    hours.fill(2, 1, 0).table.updateProperties().set("gc.enabled", "false").commit();
    Path orphan = plant("data/" + named("gone", 1), Duration.ofDays(30));

    Maintenance run =
        Maintenance.once(path, "--orphans-older-than", "0s", "--expire-older-than", "0s");

    assertThat(orphan).exists();
    assertThat(hours.snapshots()).hasSize(4);
    assertThat(run.lines).filteredOn(line -> line.contains("gc.enabled is false")).hasSize(2);
    RetainedSnapshots.readInFull(path);
  }

  @Test
  void nothingGoesWhileAManifestListOfTheTableIsMissing() throws Exception {
    hours.fill(1, 1, 1);
    Files.delete(Locations.toPath(hours.snapshots().get(0).manifestListLocation()));
    Path orphan = plant("data/orphan.parquet", Duration.ofDays(30));

    assertThat(new Maintenance(path, "--once", "--orphans-older-than", "0s").failingRound())
        .singleElement()
        .asString()
        .contains("orphans failed", "snap-");
    assertThat(orphan).exists();
  }

  @Test
  void longRunsSearchEverySixHours() throws Exception {
    Maintenance job = new Maintenance(path).round();
    Path orphan = plant("data/" + named("gone", 1), Duration.ofDays(30));

    job.ahead = Duration.ofHours(5);
    job.round();
    assertThat(orphan).exists();
    job.ahead = Duration.ofHours(7);
    job.round();
    assertThat(orphan).doesNotExist();
  }
}
