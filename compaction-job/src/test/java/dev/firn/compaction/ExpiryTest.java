package dev.firn.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.maintenance.expiry.Reachability;
import dev.firn.internal.maintenance.expiry.Retention;
import dev.firn.internal.maintenance.expiry.SnapshotExpiry;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.progress.ConsumerTags;
import dev.firn.internal.table.progress.ReadStart;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.OvertakenTable;
import dev.firn.testing.RetainedSnapshots;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.GenericStatisticsFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpiryTest {
  private static final String[] AT_ONCE = {"--expire-older-than", "0s"};

  @TempDir Path path;

  @Test
  void deletesExactlyWhatNoRetainedSnapshotOrRefReaches() throws Exception {
    Hours hours = new Hours(path, "commit.manifest.min-count-to-merge", "2").fill(5, 1, 0, 1, 2);
    List<Long> ids = hours.snapshotIds();
    hours
        .table
        .manageSnapshots()
        .createTag("kept", ids.get(0))
        .createBranch("audit", ids.get(2))
        .setMinSnapshotsToKeep("audit", 2)
        .createTag("stale", ids.get(3))
        .setMaxRefAgeMs("stale", 1)
        .commit();

    Maintenance run = Maintenance.once(path, AT_ONCE);

    assertThat(List.of(run.total("expiredSnapshots"), run.total("deletedDataFiles")))
        .as("two appends, and the compaction that lists their files as deleted")
        .containsExactly(3L, 6L);
    assertThat(hours.snapshotIds())
        .containsExactly(
            ids.get(0), ids.get(1), ids.get(2), hours.table.currentSnapshot().snapshotId());
    assertThat(hours.table.refs()).containsOnlyKeys("main", "kept", "audit");
    assertThat(run.lines)
        .anyMatch(line -> line.contains("Branch 'audit' keeps"))
        .anyMatch(line -> line.contains("Tag 'kept' keeps"));
    RetainedSnapshots.assertStorageMatches(path);
  }

  @ParameterizedTest
  @CsvSource({
    "comment,none,6",
    "history.expire.max-snapshot-age-ms,0,1",
    "history.expire.min-snapshots-to-keep,3,6"
  })
  void theTablesOwnRetentionAppliesByDefault(String property, String value, int retained)
      throws Exception {
    Hours hours = new Hours(path, property, value).fill(5, 1, 0);

    Maintenance.once(path);

    assertThat(hours.snapshots()).hasSize(retained);
    RetainedSnapshots.assertStorageMatches(path);
  }

  @Test
  void sparesAllThatANamedReaderHasYetToRead() throws Exception {
    Hours hours =
        new Hours(path, "history.expire.max-ref-age-ms", "1", TableMetadata.MAX_SNAPSHOTS, "2")
            .fill(6, 1, 0);
    List<Long> ids = hours.snapshotIds();
    dev.firn.internal.table.load.Table opened = TableAddress.of(path.toString()).open();
    CommitLoop.commit(
        opened,
        attempt ->
            ConsumerTags.move(attempt, "billing", new ReadStart(ReadStart.Kind.AFTER, ids.get(2))));

    assertThat(Maintenance.once(path, AT_ONCE).lines)
        .anyMatch(line -> line.contains("Consumer 'billing' keeps 5 snapshots"));
    assertThat(hours.snapshotIds()).hasSize(6).containsAll(ids.subList(2, 6));
    RetainedSnapshots.assertStorageMatches(path);

    CommitLoop.commit(opened, attempt -> ConsumerTags.remove(attempt, "billing"));
    Maintenance.once(path, AT_ONCE);
    assertThat(hours.snapshots()).hasSize(1);
  }

  @Test
  void aRefThatMovesAfterThePlanMakesExpiryPlanAgain() throws Exception {
    Hours hours = new Hours(path).fill(4, 1, 0);
    List<Long> ids = hours.snapshotIds();
    hours.table.manageSnapshots().createTag("firn.consumer.billing", ids.get(3)).commit();

    SnapshotExpiry.run(
        OvertakenTable.open(
            path,
            () ->
                hours
                    .table
                    .manageSnapshots()
                    .replaceTag("firn.consumer.billing", ids.get(1))
                    .commit()),
        new Retention(1, Duration.ZERO),
        new Reachability(),
        Instant.now());

    assertThat(hours.snapshotIds()).isEqualTo(ids.subList(1, 4));
    RetainedSnapshots.assertStorageMatches(path);
  }

  @Test
  void aFileThatWasAddedAgainUnderAnotherSpellingStays() throws Exception {
    Hours hours = new Hours(path, "write.target-file-size-bytes", "100").fill(2, 1, 0);
    Maintenance job = new Maintenance(path, "--retain-last", "3", "--expire-older-than", "0s");
    DataFile file = hours.fileFrom(0);
    hours.table.newDelete().deleteFile(file).commit();
    hours.fill(1, 1, 0);
    job.round();
    hours
        .table
        .newAppend()
        .appendFile(
            DataFiles.builder(hours.table.spec())
                .copy(file)
                .withPath(file.location().replace("/data/", "/metadata/../data/"))
                .build())
        .commit();

    job.round();

    assertThat(job.total("expiredSnapshots")).isEqualTo(2);
    assertThat(hours.ids()).isEqualTo(hours.allIds());
  }

  @Test
  void statisticsGoWithTheirSnapshot() throws Exception {
    Hours hours = new Hours(path, "write.target-file-size-bytes", "100").fill(2, 1, 0);
    List<Path> files = new ArrayList<>();
    for (long id : hours.snapshotIds()) {
      files.add(Files.createFile(path.resolve("metadata/" + id + ".stats")));
      hours
          .table
          .updateStatistics()
          .setStatistics(
              new GenericStatisticsFile(
                  id, files.get(files.size() - 1).toString(), 9, 9, List.of()))
          .commit();
    }

    Maintenance.once(path, AT_ONCE);
    Maintenance.once(path, "--orphans-older-than", "0s");

    assertThat(files.stream().map(Files::exists)).containsExactly(false, true);
    assertThat(ApacheIceberg.load(path).statisticsFiles()).hasSize(1);
  }

  @Test
  void firnsTablesCapTheirHistoryAndDeleteOldVersions() throws Exception {
    TableAddress.of(path.toString())
        .createIfMissing(
            Layout.of(Hours.SCHEMA, PartitionSpec.UNPARTITIONED), TableProperties.NONE);

    assertThat(ApacheIceberg.load(path).properties())
        .containsEntry("firn.history.max-snapshots", "2000")
        .containsEntry("write.metadata.delete-after-commit.enabled", "true");
  }

  @Test
  void eachDayThatTheCapCutsOffKeepsATagUntilItsAgeIsReached() throws Exception {
    Hours hours =
        new Hours(path, TableMetadata.MAX_SNAPSHOTS, "2", "write.target-file-size-bytes", "100")
            .fill(7, 1, 0);
    List<Long> ids = hours.snapshotIds();
    LocalDate today = LocalDate.now(ZoneOffset.UTC);
    backdate(hours, today, 7, 3, 3, 2, 2, 1, 1);
    Maintenance job = new Maintenance(path).round().round();

    assertThat(hours.snapshotIds()).containsExactly(ids.get(1), ids.get(3), ids.get(5), ids.get(6));
    String older = "firn.daily." + today.minusDays(3);
    assertThat(hours.table.refs())
        .containsOnlyKeys("main", older, "firn.daily." + today.minusDays(2));
    assertThat(hours.table.snapshot(older).snapshotId()).isEqualTo(ids.get(1));
    RetainedSnapshots.assertStorageMatches(path);

    job.ahead =
        Duration.between(Instant.now(), today.plusDays(2).atTime(12, 0).toInstant(ZoneOffset.UTC));
    job.round();
    assertThat(hours.snapshotIds()).containsExactly(ids.get(3), ids.get(5), ids.get(6));

    hours.table.manageSnapshots().setCurrentSnapshot(ids.get(3)).commit();
    assertThat(hours.ids()).as("a mistake can be undone").containsExactly(0L, 1L, 2L, 3L);
    Maintenance.once(path, AT_ONCE);
    assertThat(hours.snapshotIds()).containsExactly(ids.get(3));
    assertThat(hours.table.refs()).containsOnlyKeys("main");
  }

  /** Rewrites the newest version so that each snapshot is from the start of an earlier day. */
  private static void backdate(Hours hours, LocalDate today, int... daysAgo) throws IOException {
    hours.edit(
        root -> {
          for (int i = 0; i < daysAgo.length; i++) {
            long millis =
                today.minusDays(daysAgo[i]).atStartOfDay().toInstant(ZoneOffset.UTC).toEpochMilli()
                    + i;
            ((ObjectNode) root.get("snapshots").get(i)).put("timestamp-ms", millis);
            ((ObjectNode) root.get("snapshot-log").get(i)).put("timestamp-ms", millis);
          }
        });
  }

  @Test
  void aWriterWithAFastClockAgesNoSnapshot() throws Exception {
    Hours hours = new Hours(path, "write.target-file-size-bytes", "100").fill(3, 1, 0);
    hours.edit(
        root -> root.put("last-updated-ms", Instant.now().plus(Duration.ofDays(6)).toEpochMilli()));

    assertThat(Maintenance.once(path).total("expiredSnapshots")).isZero();
  }

  @Test
  void aJobThatHasRunForLongSeesEveryNewSnapshot() throws Exception {
    Hours hours = new Hours(path).fill(3, 1, 0);
    Maintenance job =
        new Maintenance(
                path,
                "--retain-last",
                "5",
                "--expire-older-than",
                "0s",
                "--orphans-older-than",
                "1d")
            .round();

    for (int round = 1; round <= 2; round++) {
      hours.fill(10, 1, 0, round);
      RetainedSnapshots.age(path, Duration.ofDays(10));
      job.ahead = Duration.ofHours(7L * round);
      job.round();
      RetainedSnapshots.assertStorageMatches(path);
    }

    assertThat(hours.snapshots()).hasSize(5);
    assertThat(hours.ids()).isEqualTo(hours.allIds());
  }
}
