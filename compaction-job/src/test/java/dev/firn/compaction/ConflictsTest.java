package dev.firn.compaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.maintenance.compaction.CompactionPlanner;
import dev.firn.internal.maintenance.compaction.DeadDeletes;
import dev.firn.internal.maintenance.compaction.FileGroup;
import dev.firn.internal.maintenance.compaction.GroupRewriter;
import dev.firn.internal.maintenance.compaction.KnownDeletes;
import dev.firn.internal.maintenance.compaction.RewriteResult;
import dev.firn.internal.maintenance.compaction.Rewrites;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.storage.ForwardingStorage;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import dev.firn.testing.RetainedSnapshots;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other commits that land between a rewrite and its commit. */
class ConflictsTest {
  @TempDir Path path;

  /** One round of a running job, which does not plan again what it had to drop. */
  private Maintenance compactAround(Hours hours, Executable meanwhile) throws Exception {
    Maintenance job = new Maintenance(hours.path);
    job.ahead = Duration.ofHours(2);
    job.meanwhile = meanwhile;
    job.round();
    assertThat(job.meanwhile).isNull();
    RetainedSnapshots.assertStorageMatches(hours.path);
    return job;
  }

  @Test
  void equalityDeletesStillApplyToTheNewFile() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);

    Maintenance job =
        compactAround(
            hours,
            () -> {
              hours.deleteIds(hours.fileFrom(0), 1, 4);
              hours.fill(1, 1, 0);
            });

    assertThat(job.total("droppedRewrites")).isZero();
    assertThat(hours.rowsPerFile()).containsExactly(1L, 4L);
    assertThat(hours.ids()).containsExactly(0L, 2L, 3L, 4L);
  }

  @Test
  void equalityDeletesStopRowsFromMovingOutOfTheirReach() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);
    hours.table.updateSpec().removeField("ts_hour").addField(Expressions.day("ts")).commit();

    Maintenance job = compactAround(hours, () -> hours.deleteIds(hours.fileFrom(0), 1));

    assertThat(job.total("droppedRewrites")).isOne();
    assertThat(hours.ids()).containsExactly(0L, 2L, 3L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void positionDeletesGoAlongToTheNewFile(String version) throws Exception {
    Hours hours = new Hours(path, "format-version", version).fill(2, 2, 0, 1);

    Maintenance job =
        compactAround(hours, () -> hours.deletePositions(Map.of(hours.fileFrom(0), List.of(1L))));
    assertThat(hours.rowsPerFile()).containsExactly(4L, 4L);
    assertThat(hours.ids()).hasSize(7).doesNotContain(1L);
    job.round();

    assertThat(hours.rowsPerFile()).containsExactly(3L, 4L);
    assertThat(hours.ids()).hasSize(7).doesNotContain(1L);
  }

  @Test
  void rowsThatWereDeletedWithTheirFileDoNotComeBack() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);

    compactAround(hours, () -> hours.table.newDelete().deleteFile(hours.fileFrom(0)).commit());

    assertThat(hours.ids()).containsExactly(2L, 3L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsThatARollbackBringsBackStay(boolean historyIsCut) throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);
    long beforeDelete = hours.table.currentSnapshot().snapshotId();
    hours.deleteIds(hours.fileFrom(0), 1);

    compactAround(
        hours,
        () -> {
          hours.table.manageSnapshots().rollbackTo(beforeDelete).commit();
          if (historyIsCut) {
            hours.fill(1, 1, 1);
            hours.table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
          }
        });

    assertThat(hours.ids()).isEqualTo(hours.allIds());
  }

  @Test
  void deletesThatComeBackWithAnUndoneRollbackStillApply() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);
    long beforeDelete = hours.table.currentSnapshot().snapshotId();
    hours.deleteIds(hours.fileFrom(0), 1);
    long afterDelete = hours.table.currentSnapshot().snapshotId();
    hours.table.manageSnapshots().rollbackTo(beforeDelete).commit();
    hours.fill(1, 1, 1);

    compactAround(
        hours,
        () -> {
          hours.table.manageSnapshots().setCurrentSnapshot(afterDelete).commit();
          hideHistory(hours);
        });

    assertThat(hours.ids()).containsExactly(0L, 2L, 3L, 5L, 6L);
  }

  @Test
  void deletesThatARollbackRevivesAreNotDroppedAsDead() throws Exception {
    Hours hours = new Hours(path).fill(1, 2, 1).fill(1, 2, 0);
    hours.deleteIds(hours.fileFrom(2), 3);
    long withFile = hours.table.currentSnapshot().snapshotId();
    hours.table.newDelete().deleteFile(hours.fileFrom(2)).commit();
    AtomicBoolean overtaken = new AtomicBoolean();
    Table table =
        openWith(
            new ForwardingStorage(new LocalStorage()) {
              @Override
              public boolean publish(String location, byte[] content) throws IOException {
                if (!overtaken.getAndSet(true)) {
                  hours.table.manageSnapshots().rollbackTo(withFile).commit();
                  hideHistory(hours);
                }
                return super.publish(location, content);
              }
            });

    assertThat(DeadDeletes.drop(table, new KnownDeletes(table.storage()))).isZero();

    assertThat(overtaken).isTrue();
    assertThat(hours.ids()).containsExactly(0L, 1L, 2L, 4L, 5L);
  }

  @Test
  void aRewriteInDoubtIsNotRepeatedAfterItsRollbackHasExpired(@TempDir Path spills)
      throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);
    long before = hours.table.currentSnapshot().snapshotId();
    AtomicBoolean replyLost = new AtomicBoolean();
    Table table =
        openWith(
            new ForwardingStorage(new LocalStorage()) {
              @Override
              public boolean publish(String location, byte[] content) throws IOException {
                boolean published = super.publish(location, content);
                if (replyLost.getAndSet(true)) {
                  return published;
                }
                hours.table.refresh();
                hours.table.manageSnapshots().rollbackTo(before).commit();
                hideHistory(hours);
                throw new IOException("The reply is lost");
              }
            });
    FileGroup group =
        CompactionPlanner.plan(
                table,
                new KnownDeletes(table.storage()),
                new CompactionPlanner.Options(true, false),
                file -> true,
                Set.of(),
                Instant.now())
            .get(0);
    GroupRewriter.Result result =
        new GroupRewriter(
                table.storage(),
                table.metadata(),
                new WriteResources(() -> 1 << 20, spills, 1 << 20))
            .rewrite(group.inputs(), group.reason());

    assertThatThrownBy(
            () ->
                Rewrites.commit(
                    table, List.of(new RewriteResult(group, result.outputs(), result.rowMap()))))
        .hasMessageContaining("the snapshot that would tell has expired");

    assertThat(hours.ids()).isEqualTo(hours.allIds());
  }

  private Table openWith(Storage storage) throws IOException {
    String warehouse = Locations.normalize(path.getParent().toString());
    return Table.load(
            new DirectoryCatalog(storage, warehouse),
            TableAddress.of(path.toString()).name(),
            storage)
        .orElseThrow();
  }

  /** Adds two rows, and leaves no snapshot that shows what they follow. */
  private static void hideHistory(Hours hours) throws IOException {
    hours.fill(1, 1, 2).fill(1, 1, 3);
    hours.table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
  }

  @Test
  void ofTwoJobsThatRewriteTheSameFilesOneLands() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0, 1);

    // The second group's files are deleted before this job comes to read them.
    Maintenance job =
        compactAround(hours, () -> Maintenance.once(path, "--expire-older-than", "0s"));
    job.round();

    assertThat(job.total("removedDataFileNum")).isZero();
    assertThat(hours.ids()).isEqualTo(hours.allIds());
  }

  @Test
  void outputsThatHaveWaitedLongEnoughToBeOrphansAreNotCommitted() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);

    Maintenance job =
        compactAround(
            hours, () -> RetainedSnapshots.age(path.resolve("data"), Duration.ofHours(23)));

    assertThat(job.total("droppedRewrites")).isOne();
  }

  @Test
  void positionDeletesOfOtherFilesInThePartitionAreNoConflict() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);

    Maintenance job =
        compactAround(
            hours,
            () ->
                hours
                    .fill(2, 2, 0)
                    .deletePositions(
                        Map.of(hours.fileFrom(4), List.of(0L), hours.fileFrom(6), List.of(0L))));

    assertThat(job.total("removedDataFileNum")).isEqualTo(2);
    assertThat(hours.ids()).containsExactly(0L, 1L, 2L, 3L, 5L, 7L);
  }

  @Test
  void positionDeletesOfSeveralFilesWithAnInputAmongThemGoAlong() throws Exception {
    Hours hours = new Hours(path).fill(2, 2, 0);

    compactAround(
        hours,
        () ->
            hours
                .fill(1, 2, 0)
                .deletePositions(
                    Map.of(hours.fileFrom(2), List.of(0L), hours.fileFrom(4), List.of(0L))));

    assertThat(hours.ids()).containsExactly(0L, 1L, 3L, 5L);
  }

  @Test
  void aDeleteByAColumnThatIsDroppedBeforeTheRewriteIsStillApplied() throws Exception {
    Hours hours = new Hours(path).fill(3, 20, 0).fill(2, 1, 1);
    Maintenance job = new Maintenance(path, "--once");
    // After the plan and the larger group, and before the smaller one is read.
    job.meanwhile =
        () -> {
          hours.deleteIds(hours.fileFrom(60), 60);
          hours.table.updateSchema().deleteColumn("id").commit();
        };

    job.round();

    assertThat(hours.rowsPerFile()).containsExactly(1L, 60L);
  }

  @Test
  void aSingleRunLeavesTheDeletesThatKeepComing() throws Exception {
    Hours hours = new Hours(path).fill(2, 100, 0);
    Maintenance job = new Maintenance(path, "--once");
    AtomicLong next = new AtomicLong();
    job.meanwhile =
        new Executable() {
          @Override
          public void execute() throws IOException {
            hours.deleteIds(hours.files().get(0), next.getAndIncrement());
            job.meanwhile = this;
          }
        };

    assertThat(job.round().total("addedRecords")).isLessThan(400);
    assertThat(hours.ids()).isEqualTo(hours.allIds().subList(next.intValue(), 200));
  }
}
