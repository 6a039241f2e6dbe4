package dev.firn.internal.sink.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.sink.plan.CommitSettings;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.table.catalog.Catalog;
import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.evolution.Refs;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SinkRegistry;
import dev.firn.internal.table.progress.SnapshotStamp;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.Locations;
import dev.firn.sink.FaultyTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.OvertakenTable;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.UpdateProperties;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The committer through restores, lost replies and interference, one step at a time. */
class TableCommitterTest {
  private static final Schema SCHEMA = Schema.of(Field.required(1, "id", PrimitiveType.LONG));

  @TempDir Path path;
  private TableAddress address;
  private String uuid;
  private Long acceptedReplay;
  private final List<Committer> created = new CopyOnWriteArrayList<>();

  @BeforeEach
  void createTable() throws IOException {
    address = TableAddress.of(path.toString());
    uuid =
        address
            .createIfMissing(Layout.of(SCHEMA, PartitionSpec.UNPARTITIONED), TableProperties.NONE)
            .metadata()
            .uuid();
  }

  private Committer start(CommitterState state) throws IOException {
    return start(state, address.open());
  }

  /** State always takes the way through its serializer. */
  private Committer start(CommitterState state, Table table) throws IOException {
    Committer committer =
        committer(
            CommitterState.SERIALIZER.deserialize(
                CommitterState.SERIALIZER.getVersion(), CommitterState.SERIALIZER.serialize(state)),
            table);
    committer.committers.recoverAll();
    return committer;
  }

  private Committer committer(CommitterState state, Table table) {
    Committer committer = new Committer(state, table);
    created.add(committer);
    return committer;
  }

  @AfterEach
  void closeCommitters() {
    created.forEach(committer -> committer.committers.close());
  }

  /** One run of a sink for the table, driven as its operator drives it. */
  private final class Committer {
    final TableCommitters committers =
        new TableCommitters(
            "operator",
            new OperatorMetrics(new UnregisteredMetricsGroup()),
            new WriteResources(() -> 1 << 20, path, 0),
            false);
    final String name;

    Committer(CommitterState state, Table table) {
      Map<String, String> options =
          acceptedReplay == null
              ? Map.of()
              : Map.of(CommitSettings.ACCEPT_REPLAY, acceptedReplay.toString());
      SinkPlan plan =
          new SinkOptions(options).plan(address, table.metadata(), table.metadata().schema());
      name = committers.pin(new CommitTarget(plan, table, state, CommitHook.NONE));
    }

    void add(WriteResult result) {
      committers.add(name, result);
    }

    CommitterState checkpoint(long checkpointId, long watermark) {
      committers.closeBatch(checkpointId, watermark);
      return state();
    }

    void checkpointComplete(long checkpointId) throws IOException {
      committers.commitUpTo(checkpointId);
    }

    CommitterState state() {
      return committers.state(name).orElseThrow();
    }
  }

  private CommitterState fresh(String sink) {
    return CommitterState.fresh(new SinkId(sink, "main"), uuid);
  }

  private void acceptReplay() {
    acceptedReplay = ApacheIceberg.load(path).currentSnapshot().snapshotId();
  }

  private void runWithoutCheckpoints(String job) throws IOException {
    Committer committer = committer(fresh(job), address.open());
    committer.add(written(1));
    committer.committers.endWithoutCheckpoint(owner -> job);
    committer.checkpointComplete(BatchId.END_OF_INPUT);
  }

  private Committer startFresh() throws IOException {
    return start(fresh(UUID.randomUUID().toString()));
  }

  private WriteResult written(long id) throws IOException {
    try (PartitionedWriter writer =
        new PartitionedWriter(
            address.storage(),
            WriteTarget.of(address.open().metadata(), Map.of()),
            () -> DataFileNames.next("uuid", "test", id),
            new WriteResources(() -> 1 << 20, path, 0))) {
      StructVector batch = new StructVector(SCHEMA.fields());
      BoxedValues.append(batch, SCHEMA.struct(), List.of(id));
      writer.write(batch);
      return new WriteResult(
          uuid,
          0,
          0,
          0,
          id,
          WrittenFiles.merge(writer.finish()),
          EventTimes.NONE,
          Map.of("firn.test-rows", 1L));
    }
  }

  /** Takes a checkpoint that holds one row. */
  private CommitterState checkpoint(Committer committer, long checkpointId, long rowId)
      throws IOException {
    committer.add(written(rowId));
    return committer.checkpoint(checkpointId, 100 - checkpointId);
  }

  private void commit(Committer committer, long checkpointId, long rowId) throws IOException {
    checkpoint(committer, checkpointId, rowId);
    committer.checkpointComplete(checkpointId);
  }

  @Test
  void aCompletedCheckpointReleasesAbortedOnesBeforeItInOneSnapshotAndNoneAfter()
      throws IOException {
    Committer committer = startFresh();
    for (long id = 1; id <= 3; id++) {
      checkpoint(committer, id, id);
    }
    committer.checkpointComplete(2);
    committer.checkpointComplete(1);

    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);
    assertThat(ApacheIceberg.load(path).snapshots())
        .singleElement()
        .satisfies(
            snapshot ->
                assertThat(snapshot.summary())
                    .containsEntry("firn.test-rows", "2")
                    .containsEntry("firn.checkpoint-id", "2"));
  }

  @Test
  void theRecordedWatermarkNeverGoesBack() throws IOException {
    Committer committer = startFresh();
    commit(committer, 1, 1);
    commit(committer, 2, 2);
    assertThat(ApacheIceberg.load(path).currentSnapshot().summary())
        .containsEntry("firn.watermark", "99");
  }

  @Test
  void attemptsOfOneJobAreOneSinkUntilThatHasCommitted() throws IOException {
    CommitterState first = CommitterState.fresh("job", "main", address.open().metadata());
    Committer committer = start(first);
    assertThat(CommitterState.fresh("job", "main", address.open().metadata())).isEqualTo(first);

    checkpoint(committer, 1, 1);
    committer.checkpointComplete(1);
    Committer again = start(CommitterState.fresh("job", "main", address.open().metadata()));
    checkpoint(again, 1, 2);
    again.checkpointComplete(1);

    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);
  }

  @Test
  void emptyCheckpointsMakeNoSnapshot() throws IOException {
    Committer committer = startFresh();
    committer.checkpoint(1, TableCommitter.NO_WATERMARK);
    committer.checkpointComplete(1);
    assertThat(ApacheIceberg.load(path).snapshots()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestoreCommitsWhatIsPendingOnlyIfItIsNotIn(boolean committedBeforeTheCrash)
      throws IOException {
    Committer crashed = startFresh();
    checkpoint(crashed, 1, 1);
    CommitterState state = checkpoint(crashed, 2, 2);
    crashed.checkpointComplete(committedBeforeTheCrash ? 2 : 1);

    commit(start(state), 3, 3);

    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L, 3L);
    assertThat(ApacheIceberg.load(path).properties().keySet())
        .filteredOn(key -> key.startsWith("firn.owner."))
        .as("the old owner is retired")
        .hasSize(1);
  }

  @Test
  void theRecordOutlivesAnotherToolsExpiry() throws IOException {
    Committer crashed = startFresh();
    CommitterState state = checkpoint(crashed, 1, 1);
    crashed.checkpointComplete(1);
    ApacheIceberg.append(ApacheIceberg.load(path), List.of(List.of(2L)));
    ApacheIceberg.append(ApacheIceberg.load(path), List.of(List.of(3L)));
    ApacheIceberg.load(path).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();

    commit(start(state), 2, 4);

    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
  }

  @Test
  void aZombieThatLandsJustAfterItsSuccessorHasCheckedIsNotRepeated() throws IOException {
    Committer zombie = startFresh();
    CommitterState state = checkpoint(zombie, 1, 1);

    start(state, OvertakenTable.open(path, () -> zombie.checkpointComplete(1)));

    assertThat(ApacheIceberg.ids(path)).containsExactly(1L);
  }

  @Test
  void aPendingFileThatAZombieCommittedAndExpiryDeletedIsNotMissed() throws IOException {
    Committer zombie = startFresh();
    CommitterState state = checkpoint(zombie, 1, 1);
    String pending = PendingBatch.files(state.pending()).dataFiles().get(0).location();
    AtomicBoolean overtaken = new AtomicBoolean();
    FaultyTable table = new FaultyTable(path);

    table.intercept(
        (call, proceed) -> {
          if (call.equals("stat") && !overtaken.getAndSet(true)) {
            zombie.checkpointComplete(1);
            address.storage().delete(pending);
          }
          return proceed.call();
        });

    Committer successor =
        start(
            state,
            Table.load(
                    new DirectoryCatalog(address.storage(), "file://" + path.getParent()),
                    TableName.of(path.getFileName().toString()),
                    table.storage())
                .orElseThrow());

    assertThat(overtaken).isTrue();
    assertThat(successor.state().pending()).isEmpty();
  }

  @Test
  void aZombieThatWakesLateCommitsNothing() throws IOException {
    Committer zombie = startFresh();
    commit(start(checkpoint(zombie, 1, 1)), 2, 2);

    assertThatThrownBy(() -> zombie.checkpointComplete(1))
        .hasMessageContaining("another run of this sink");
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);
  }

  @Test
  void ofTwoJobsFromOneSavepointTheSecondIsRefusedRatherThanSkipped() throws IOException {
    CommitterState savepoint = startFresh().checkpoint(5, TableCommitter.NO_WATERMARK);
    Committer first = start(savepoint);
    CommitterState secondsCheckpoint = checkpoint(start(savepoint), 6, 2);
    commit(first, 6, 1);

    assertThatThrownBy(() -> start(secondsCheckpoint))
        .hasMessageContainingAll("checkpoint 6", "two jobs were restored");
  }

  @Test
  void aStartWithoutStateIsAnotherSinkWhateverItsCheckpointIds() throws IOException {
    commit(startFresh(), 50, 1);
    commit(startFresh(), 1, 2);
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRollbackDisprovesTheRecord(boolean writtenSince) throws IOException {
    Committer committer = startFresh();
    commit(committer, 1, 1);
    long first = ApacheIceberg.load(path).currentSnapshot().snapshotId();
    CommitterState state = checkpoint(committer, 2, 2);
    committer.checkpointComplete(2);
    ApacheIceberg.load(path).manageSnapshots().rollbackTo(first).commit();
    if (writtenSince) {
      ApacheIceberg.append(ApacheIceberg.load(path), List.of(List.of(3L)));
    }

    assertThatThrownBy(() -> start(state)).hasMessageContaining("rolled back");
  }

  @Test
  void aMissingPendingFileIsNamed() throws IOException {
    CommitterState state = checkpoint(startFresh(), 1, 1);
    String location = PendingBatch.files(state.pending()).dataFiles().get(0).location();
    address.storage().delete(location);

    assertThatThrownBy(() -> start(state)).hasMessageContaining(location);
    assertThat(ApacheIceberg.ids(path)).isEmpty();
  }

  @Test
  void stateOfAnotherTableIsRefused() {
    assertThatThrownBy(
            () ->
                start(
                    CommitterState.fresh(new SinkId("sink", "main"), UUID.randomUUID().toString())))
        .hasMessageContaining("replaced by another");
  }

  @Test
  void aSinkIsRetiredOnlyByTheCheckpointThatCommitsItsLastRows() throws IOException {
    Committer committer = startFresh();
    checkpoint(committer, 1, 1);
    committer.add(written(2));
    committer.committers.endOfInput();
    committer.checkpointComplete(1);
    assertThat(ApacheIceberg.load(path).properties().keySet())
        .anyMatch(key -> key.startsWith("firn.owner."));

    committer.checkpoint(2, TableCommitter.NO_WATERMARK);
    committer.checkpointComplete(2);
    assertThat(ApacheIceberg.load(path).properties().keySet())
        .noneMatch(key -> key.startsWith("firn.owner."));
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);
  }

  @Test
  void aRetriedJobWithoutCheckpointsCommitsOnce() throws IOException {
    for (int attempt = 0; attempt < 2; attempt++) {
      runWithoutCheckpoints("job");
    }
    assertThat(ApacheIceberg.ids(path)).containsExactly(1L);
  }

  @Test
  void theRecordsOfLongFinishedJobsAreDroppedAndThoseOfStreamsKept() throws IOException {
    CommitLoop.commit(
        address.open(),
        attempt -> {
          for (String sink : List.of("batch", "stream")) {
            attempt.add(
                new SinkProgress(new BatchId("run", 1), new SnapshotStamp(1, 1, 0), null, List.of())
                    .toUpdate(new SinkId(sink, "main")));
          }
          SinkRegistry.register(
              attempt,
              new SinkRegistry.Registration(new SinkId("stream", "main"), "owner", "operator"));
        });
    runWithoutCheckpoints("job");

    assertThat(ApacheIceberg.load(path).properties())
        .containsKeys("firn.sink.stream.main", "firn.sink.job.main")
        .doesNotContainKey("firn.sink.batch.main");
  }

  @Test
  void anAcceptedReplayCommitsAPendingBatchThatTheTableNeverGot() throws IOException {
    Committer first = startFresh();
    CommitterState checkpoint = checkpoint(first, 1, 1);
    CommitterState savepoint = checkpoint(first, 2, 2);
    commit(start(checkpoint), 3, 3);

    acceptReplay();
    start(savepoint);
    commit(start(savepoint), 3, 4);
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
  }

  @Test
  void aReplayOutlivesTheExpiryOfItsRolledBackSnapshot() throws IOException {
    Committer committer = startFresh();
    commit(committer, 1, 1);
    long first = ApacheIceberg.load(path).currentSnapshot().snapshotId();
    CommitterState savepoint = checkpoint(committer, 2, 2);
    committer.checkpointComplete(2);
    acceptReplay();
    ApacheIceberg.load(path).manageSnapshots().rollbackTo(first).commit();

    Committer replay = start(savepoint);
    // As by an expiry that has chosen its files before the replay.
    Files.delete(pendingFile(savepoint));
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);

    long replayed = ApacheIceberg.load(path).currentSnapshot().snapshotId();
    commit(replay, 3, 3);
    acceptReplay();
    ApacheIceberg.load(path).manageSnapshots().rollbackTo(replayed).commit();
    start(savepoint);
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);
  }

  @ParameterizedTest
  @CsvSource({"1, false", "48, true"})
  void aPendingFileThatOrphanCleanupMayTakeIsCommittedAsACopy(int hours, boolean isCopied)
      throws IOException {
    CommitterState savepoint = checkpoint(startFresh(), 1, 1);
    Path file = pendingFile(savepoint);
    Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofHours(hours))));

    start(savepoint);

    assertThat(ApacheIceberg.ids(path)).containsExactly(1L);
    assertThat(ApacheIceberg.files(path))
        .singleElement()
        .matches(stored -> Locations.toPath(stored.location()).equals(file) != isCopied);
  }

  @Test
  void aFileIsCopiedOnceForAllAttempts() throws IOException {
    CommitterState savepoint = checkpoint(startFresh(), 1, 1);
    Path file = pendingFile(savepoint);
    Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(2))));
    List<Path> afterFirstAttempt = new ArrayList<>();

    start(
        savepoint,
        OvertakenTable.open(
            path,
            () -> {
              try (Stream<Path> files = Files.list(file.getParent())) {
                files.forEach(afterFirstAttempt::add);
              }
              ApacheIceberg.load(path).newAppend().commit();
            }));

    assertThat(ApacheIceberg.ids(path)).containsExactly(1L);
    assertThat(afterFirstAttempt)
        .hasSize(2)
        .contains(Locations.toPath(ApacheIceberg.files(path).get(0).location()));
  }

  @Test
  void theOldFilesOfABatchJobAreNotCopied() throws IOException {
    Committer committer = committer(fresh("batch"), address.open());
    committer.add(written(1));
    committer.committers.endWithoutCheckpoint(owner -> "batch");
    Path file = pendingFile(committer.state());
    Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(2))));

    committer.checkpointComplete(BatchId.END_OF_INPUT);

    assertThat(ApacheIceberg.files(path))
        .map(stored -> Locations.toPath(stored.location()))
        .containsExactly(file);
  }

  private static Path pendingFile(CommitterState state) {
    return Locations.toPath(PendingBatch.files(state.pending()).locations().get(0));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 15, 16, 40})
  void anAcceptedReplayRepeatsNoFileHoweverManyRunsCameBetween(int runs) throws IOException {
    CommitterState savepoint = checkpoint(startFresh(), 1, 0);
    CommitterState state = savepoint;
    for (int run = 1; run <= runs; run++) {
      state = checkpoint(start(state), run + 1, run);
    }
    start(state);

    acceptReplay();
    start(savepoint);
    assertThat(ApacheIceberg.ids(path)).hasSize(runs + 1).doesNotHaveDuplicates();
    assertThat(ApacheIceberg.load(path).properties().values())
        .allMatch(value -> value.length() < 1_500);
  }

  @Test
  void anAcceptedReplayFencesTheRunThatItReplaces() throws IOException {
    Committer replaced = startFresh();
    CommitterState savepoint = checkpoint(replaced, 1, 1);
    commit(replaced, 2, 2);
    CommitterState itsCheckpoint = checkpoint(replaced, 3, 3);
    acceptReplay();
    start(savepoint);

    acceptedReplay = null;
    assertThatThrownBy(() -> replaced.checkpointComplete(3))
        .isInstanceOf(StateMismatchException.class);
    assertThatThrownBy(() -> start(itsCheckpoint)).isInstanceOf(StateMismatchException.class);
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L);
  }

  @Test
  void aFirstBatchIsRefusedOnceTheTableHasForgottenItsSink() throws IOException {
    Committer committer = startFresh();
    CommitterState state = checkpoint(committer, 1, 1);
    committer.checkpointComplete(1);
    UpdateProperties forget = ApacheIceberg.load(path).updateProperties();
    ApacheIceberg.load(path).properties().keySet().stream()
        .filter(key -> key.startsWith("firn."))
        .forEach(forget::remove);
    forget.commit();

    assertThatThrownBy(() -> start(state))
        .hasMessageContaining("says what this sink has committed, is missing");
    assertThatThrownBy(() -> commit(committer, 2, 2)).hasMessageContaining("is missing");
    assertThat(ApacheIceberg.ids(path)).containsExactly(1L);
  }

  @Test
  void replacingTheTablesContentsUnderItsUuidIsARollback() throws IOException {
    Committer committer = startFresh();
    commit(committer, 1, 1);
    CommitLoop.commit(address.open(), attempt -> attempt.add(new Update.RemoveRef("main")));
    ApacheIceberg.append(ApacheIceberg.load(path), List.of(List.of(2L)));

    assertThatThrownBy(() -> commit(committer, 2, 3)).hasMessageContaining("rolled back");
  }

  @Test
  void stateFromANewerVersionIsRefused() throws IOException {
    byte[] state = CommitterState.SERIALIZER.serialize(fresh("sink"));
    assertThatThrownBy(
            () ->
                CommitterState.SERIALIZER.deserialize(
                    CommitterState.SERIALIZER.getVersion() + 1, state))
        .hasMessageContaining("a newer Firn wrote");
  }

  /** Rolls back to the first snapshot, and appends two more, all with Apache Iceberg. */
  private void rollBackAndWrite() throws IOException {
    org.apache.iceberg.Table other = ApacheIceberg.load(path);
    other.manageSnapshots().rollbackTo(other.history().get(0).snapshotId()).commit();
    ApacheIceberg.append(other, List.of(List.of(10L)));
    ApacheIceberg.append(other, List.of(List.of(11L)));
  }

  private void expireAllButTheNewest() {
    ApacheIceberg.load(path).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    assertThat(ApacheIceberg.load(path).snapshots()).hasSize(1);
  }

  private void forgetEarlierMetadataFiles() {
    org.apache.iceberg.Table other = ApacheIceberg.load(path);
    other.updateProperties().set("write.metadata.previous-versions-max", "1").commit();
    other.updateProperties().set("comment", "one more version").commit();
  }

  @Test
  void aRollbackIsNoticedAfterAnotherToolHasWrittenAndExpired() throws IOException {
    Committer committer = startFresh();
    commit(committer, 1, 1);
    commit(committer, 2, 2);
    CommitterState state = committer.state();
    rollBackAndWrite();
    expireAllButTheNewest();

    assertThatThrownBy(() -> commit(committer, 3, 3)).hasMessageContaining("rolled back");
    assertThatThrownBy(() -> start(state)).hasMessageContaining("rolled back");
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 10L, 11L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anotherSinkKeepsTheEvidenceOfARollback(boolean expiredBeforeIt) throws IOException {
    Committer stopped = startFresh();
    commit(stopped, 1, 1);
    commit(stopped, 2, 2);
    long lost = ApacheIceberg.load(path).currentSnapshot().snapshotId();
    Committer other = startFresh();
    rollBackAndWrite();
    if (expiredBeforeIt) {
      expireAllButTheNewest();
    }
    commit(other, 1, 20);
    expireAllButTheNewest();
    forgetEarlierMetadataFiles();

    assertThatThrownBy(() -> start(stopped.state()))
        .hasMessageContaining("rolled back past snapshot " + lost);

    acceptedReplay = lost;
    commit(start(stopped.state()), 3, 3);
    start(other.state());
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 3L, 10L, 11L, 20L);
    assertThat(ApacheIceberg.load(path).properties().keySet())
        .noneMatch(key -> key.startsWith("firn.rolled-back."));
  }

  @Test
  void aRollbackThatWasUndoneIsForgotten() throws IOException {
    Committer stopped = startFresh();
    commit(stopped, 1, 1);
    long first = ApacheIceberg.load(path).currentSnapshot().snapshotId();
    commit(stopped, 2, 2);
    long second = ApacheIceberg.load(path).currentSnapshot().snapshotId();
    CommitLoop.commit(address.open(), attempt -> Refs.move(attempt, "main", first));
    assertThat(ApacheIceberg.load(path).properties())
        .containsKey("firn.rolled-back." + second + ".main");

    CommitLoop.commit(address.open(), attempt -> Refs.move(attempt, "main", second));
    ApacheIceberg.append(ApacheIceberg.load(path), List.of(List.of(10L)));
    ApacheIceberg.append(ApacheIceberg.load(path), List.of(List.of(11L)));
    expireAllButTheNewest();
    forgetEarlierMetadataFiles();

    commit(start(stopped.state()), 3, 3);
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L, 3L, 10L, 11L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeyThatChangesUnderASinkIsRefusedUntilItIsChangedBack(boolean duringTheCommit)
      throws IOException {
    Runnable addKey =
        () -> ApacheIceberg.load(path).updateSchema().setIdentifierFields("id").commit();
    Committer committer =
        committer(
            fresh("sink"),
            duringTheCommit ? OvertakenTable.open(path, addKey::run) : address.open());
    checkpoint(committer, 1, 1);
    if (!duringTheCommit) {
      addKey.run();
    }

    assertThatThrownBy(() -> committer.checkpointComplete(1))
        .hasMessageContaining("its primary key has changed from none to (id)");
    assertThat(ApacheIceberg.ids(path)).isEmpty();

    ApacheIceberg.load(path).updateSchema().setIdentifierFields().commit();
    committer.checkpointComplete(1);
    assertThat(ApacheIceberg.ids(path)).containsExactly(1L);
  }

  /** As Nessie 0.99 does, it lets a first snapshot replace that of a rival who was faster. */
  private Table withUnguardedFirstCommit(Executable rival) throws IOException {
    Catalog real = address.catalog().connect();
    InvocationHandler unguarded =
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit")
              && address.open().metadata().history().current().isEmpty()
              && ((Commit) arguments[1])
                  .updates().stream().anyMatch(Update.AddSnapshot.class::isInstance)) {
            rival.execute();
            Path newest =
                Locations.toPath(
                    ((HasTableOperations) ApacheIceberg.load(path))
                        .operations()
                        .current()
                        .metadataFileLocation());
            Files.write(
                newest,
                TableMetadataJson.write(
                    address
                        .open()
                        .metadata()
                        .withHistory(new History(0, null, Map.of(), Map.of(), List.of()))));
            return address.catalog().connect().commit(address.name(), (Commit) arguments[1]);
          }
          return method.invoke(real, arguments);
        };
    return Table.load(
            (Catalog)
                Proxy.newProxyInstance(
                    Catalog.class.getClassLoader(), new Class<?>[] {Catalog.class}, unguarded),
            address.name(),
            address.storage())
        .orElseThrow();
  }

  @Test
  void aSinkWhoseFirstSnapshotWasReplacedRefusesToGoOn() throws IOException {
    Committer overtaken = startFresh();
    Committer winner =
        start(fresh("winner"), withUnguardedFirstCommit(() -> commit(overtaken, 1, 1)));
    for (long id = 1; id <= 3; id++) {
      commit(winner, id, 10 + id);
    }
    expireAllButTheNewest();
    forgetEarlierMetadataFiles();

    assertThatThrownBy(() -> commit(overtaken, 2, 2)).hasMessageContaining("rolled back");
  }

  @Test
  void aFirstSnapshotThatReplacesSeveralOfAnEndedJobFailsItsOwnJob() throws IOException {
    Committer rival = start(fresh("rival"));
    Committer winner =
        start(
            fresh("winner"),
            withUnguardedFirstCommit(
                () -> {
                  commit(rival, 1, 1);
                  rival.committers.endOfInput();
                  commit(rival, 2, 2);
                }));

    assertThatThrownBy(() -> commit(winner, 1, 3))
        .hasMessageContaining("replaced those that sink rival committed");
  }

  @Test
  void aRollbackToAFirstSnapshotIsNotTakenForItsReplacingAnother() throws IOException {
    TableMetadata empty = address.open().metadata();
    CommitterState own = fresh("own");
    commit(start(own), 1, 1);
    long first = ApacheIceberg.load(path).currentSnapshot().snapshotId();
    runWithoutCheckpoints("batch");
    ApacheIceberg.load(path).manageSnapshots().rollbackTo(first).commit();

    assertThatCode(
            () -> ProgressCheck.checkNoneReplaced(empty, address.open().metadata(), own.sink()))
        .doesNotThrowAnyException();
  }

  @Test
  void anEndedSinkWhoseFirstSnapshotIsRolledBackDoesNotAccuseItself() throws IOException {
    CommitLoop.commit(
        address.open(),
        attempt -> attempt.addSnapshot("audit", FileChanges.append(List.of()), Map.of()));
    TableMetadata withoutMain = address.open().metadata();
    runWithoutCheckpoints("own");
    long audit = withoutMain.history().head("audit").orElseThrow().snapshotId();
    ApacheIceberg.load(path).manageSnapshots().setCurrentSnapshot(audit).commit();

    assertThatCode(
            () ->
                ProgressCheck.checkNoneReplaced(
                    withoutMain, address.open().metadata(), fresh("own").sink()))
        .doesNotThrowAnyException();
    assertThatThrownBy(
            () ->
                ProgressCheck.checkNoneReplaced(
                    withoutMain, address.open().metadata(), fresh("other").sink()))
        .hasMessageContaining("replaced those that sink own");
  }

  @Test
  void aFirstSnapshotThatReplacesThatOfAnEndedJobFailsItsOwnJob() throws IOException {
    Committer winner =
        start(fresh("winner"), withUnguardedFirstCommit(() -> runWithoutCheckpoints("batch")));

    assertThatThrownBy(() -> commit(winner, 1, 2))
        .hasMessageContaining("replaced those that sink batch committed");
  }
}
