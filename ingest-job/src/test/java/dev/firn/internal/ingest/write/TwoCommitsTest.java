package dev.firn.internal.ingest.write;

import static dev.firn.internal.ingest.ledger.ResumePoint.NO_FEED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.flink.types.Declaration;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.infer.Hints;
import dev.firn.internal.ingest.infer.Limits;
import dev.firn.internal.ingest.json.JsonFormat;
import dev.firn.internal.ingest.ledger.CommitGuard;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.Ledger;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.ledger.QuarantineRepair;
import dev.firn.internal.ingest.ledger.ResumePoint;
import dev.firn.internal.ingest.ledger.StartupCheck;
import dev.firn.internal.ingest.message.Event;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.replay.RollbackRepair;
import dev.firn.internal.maintenance.expiry.Reachability;
import dev.firn.internal.maintenance.orphans.OrphanSearch;
import dev.firn.internal.sink.commit.CommitHook;
import dev.firn.internal.sink.commit.CommitTarget;
import dev.firn.internal.sink.commit.OperatorMetrics;
import dev.firn.internal.sink.commit.TableCommitters;
import dev.firn.internal.sink.commit.WriteResult;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.sink.plan.WatermarkRule;
import dev.firn.internal.sink.write.TableWriters;
import dev.firn.internal.sink.write.WriterSubtask;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real writers and committers, in the orders that a crash or a zombie can give. */
class TwoCommitsTest {
  private static final Log LOG = new Log("t", 0);
  private static final RollbackRepair.Source SOURCE =
      (from, to, visitor) ->
          LongStream.range(from.getOrDefault(LOG, 0L), to.getOrDefault(LOG, 0L))
              .forEach(offset -> visitor.accept(Message.line(LOG, offset, "bad".getBytes(UTF_8))));

  @TempDir Path directory;
  private IngestPlan plan;
  private final List<AutoCloseable> open = new ArrayList<>();

  /** One run of the job. Its odd offsets are bad records. */
  private final class Run {
    final ReadOffsets cursors = new ReadOffsets(() -> 0);
    final WriterSubtask subtask = new WriterSubtask(plan.sink().ownerId(), 0, 0);
    final MessageWriter writer;
    final Ledger ledger;
    final TableCommitters committer;
    Callable<?> betweenCommits = () -> null;
    long offset;
    long checkpointId;

    Run() throws Exception {
      this(plan.tables().resume().getOrDefault(LOG, new Position(0, "id")).offset());
    }

    Run(long start) throws Exception {
      offset = start;
      cursors.mark(new Event.Mark(LOG, new Position(offset, "id")));
      Table table = plan.tables().open();
      WriteResources resources = new WriteResources(() -> 16 << 20, directory, 0);
      RowOutput rows = new RowOutput.Local(new TableWriters(subtask, resources), table.storage());
      writer =
          new MessageWriter(
              plan,
              outcomes -> new TableDecoder(plan, table, rows, outcomes),
              subtask,
              resources,
              cursors);
      Table main = plan.tables().open();
      ledger = new Ledger(plan.tables(), main, CommitGuard.NONE);
      CommitHook interrupted =
          (CommitHook)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {CommitHook.class},
                  (proxy, method, arguments) -> {
                    if (method.getName().equals("committed")) {
                      betweenCommits.call();
                    }
                    try {
                      return method.invoke(ledger, arguments);
                    } catch (InvocationTargetException e) {
                      throw e.getCause();
                    }
                  });
      CommitTarget target =
          CommitTarget.takingOver(plan.sink(), main, plan.tables().sink(), interrupted);
      committer =
          new TableCommitters(
              "op", new OperatorMetrics(new UnregisteredMetricsGroup()), resources, false);
      Collections.addAll(open, writer, committer);
      ledger.start(plan.sink().ownerId(), "op");
      committer.open(List.of("main"), name -> target);
    }

    void commitTwoRecords() throws Exception {
      writer.write(Message.line(LOG, offset, ("{\"id\": " + offset++ + "}").getBytes(UTF_8)));
      writer.write(Message.line(LOG, offset++, "bad".getBytes(UTF_8)));
      List<WriteResult> results = new ArrayList<>();
      for (WriterReport report : writer.flush()) {
        ledger.add(report.entry());
        results.add(report.files().result());
      }
      subtask.passBarrier(++checkpointId);
      ledger.endBatch(checkpointId);
      committer.commit(checkpointId, WatermarkRule.NONE, Map.of("main", results));
    }

    void crashBetweenCommits() {
      betweenCommits =
          () -> {
            throw new IllegalStateException("Crash");
          };
      assertThatThrownBy(this::commitTwoRecords).hasMessage("Crash");
    }
  }

  @BeforeEach
  void createTables() throws IOException {
    TableAddress address = TableAddress.of(directory.resolve("main").toString());
    TableMetadata main =
        new Declaration(StructType.of(Field.optional(1, "id", PrimitiveType.LONG)), null, Map.of())
            .create(address)
            .metadata();
    SinkPlan sink = new SinkOptions(Map.of()).plan(address, main, main.schema());
    Limits limits = new Limits(10, 10, 100);
    Hints hints = Hints.of(Map.of(), "", Optional.empty());
    Times times = new Times(null, null, false);
    plan =
        new IngestPlan(
            new IngestTables(
                "job",
                address,
                main.uuid(),
                sink.commit().retryPolicy(),
                Quarantine.openOrCreate(TableAddress.of(directory.resolve("bad").toString()))),
            sink,
            Map.of(),
            new Decoding(new JsonFormat(limits, hints, times), List.of(), limits, hints, times),
            true,
            null);
  }

  @AfterEach
  void closeRuns() throws Exception {
    for (AutoCloseable resource : open) {
      resource.close();
    }
  }

  private void assertTables(List<Long> written, List<Long> quarantined) {
    assertThat(ApacheIceberg.ids(directory.resolve("main")))
        .containsExactlyInAnyOrderElementsOf(written);
    assertThat(ApacheIceberg.records(directory.resolve("bad")))
        .map(row -> row.get("kafka_offset"))
        .containsExactlyInAnyOrderElementsOf(quarantined);
  }

  @Test
  void aStartFinishesTheSecondCommitBeforeItReads() throws Exception {
    new Run().crashBetweenCommits();
    assertTables(List.of(0L), List.of());

    assertThat(plan.tables().resume()).isEqualTo(Map.of(LOG, new Position(2, "id")));
    assertTables(List.of(0L), List.of(1L));

    new Run().commitTwoRecords();
    assertTables(List.of(0L, 2L), List.of(1L, 3L));
  }

  @Test
  void aZombieThatWakesBetweenItsCommitsRepeatsNothing() throws Exception {
    Run zombie = new Run();
    zombie.betweenCommits =
        () -> {
          new Run().commitTwoRecords();
          new Run().crashBetweenCommits();
          return null;
        };
    zombie.commitTwoRecords();
    zombie.betweenCommits = () -> null;
    assertThatThrownBy(zombie::commitTwoRecords)
        .hasMessageContaining("Another run of the ingest job 'job' has committed");

    plan.tables().resume();
    assertTables(List.of(0L, 2L, 4L), List.of(1L, 3L, 5L));
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 4})
  void aReaderThatStartedElsewhereThanTheTableCommitsNothing(long start) throws Exception {
    new Run().commitTwoRecords();
    assertThatThrownBy(new Run(start)::commitTwoRecords)
        .hasMessageContaining("continue from offset " + start + ", but 2 was expected");
    assertTables(List.of(0L), List.of(1L));
  }

  @Test
  void cleanupSparesTheFilesThatAreOwed() throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    run.crashBetweenCommits();
    Table quarantine = plan.tables().quarantine().address().open();

    OrphanSearch.Findings findings =
        OrphanSearch.find(
            quarantine, new Reachability(), null, Instant.now().plus(Duration.ofDays(30)));

    assertThat(findings.orphans()).isEmpty();
    assertThat(findings.holds())
        .singleElement()
        .asString()
        .contains(".parquet", "may still commit");
  }

  @Test
  void aMainTableThatIsRestoredFromACopyLosesNoBadRecord() throws Exception {
    new Run().commitTwoRecords();
    FileUtils.copyDirectory(directory.resolve("main").toFile(), directory.resolve("copy").toFile());
    new Run().commitTwoRecords();
    new Run().commitTwoRecords();
    FileUtils.deleteDirectory(directory.resolve("main").toFile());
    Files.move(directory.resolve("copy"), directory.resolve("main"));

    new Run().commitTwoRecords();

    assertTables(List.of(0L, 2L), List.of(1L, 3L, 5L, 3L));
  }

  @Test
  void pendingRecordsAreGivenUpOnlyByConsent() throws Exception {
    new Run().crashBetweenCommits();
    long snapshotId = currentSnapshotId();
    IngestTables alone =
        new IngestTables(
            "job", plan.tables().address(), plan.tables().uuid(), plan.tables().retries(), null);
    assertThatThrownBy(() -> check(alone, 1L, null, null).prepare(NO_FEED))
        .hasMessageContainingAll(
            "1 records are still to be committed", "--accept-loss " + snapshotId);

    check(alone, snapshotId, null, null).prepare(NO_FEED);

    assertThat(alone.resume()).isEqualTo(Map.of(LOG, new Position(2, "id")));
  }

  @Test
  void aTopicThatIsCreatedAnewLeavesNoPartitionOfTheOldOneBehind() throws Exception {
    Log other = new Log("other", 0);
    Position old = new Position(5, "old");
    check(plan.tables(), null, null, null)
        .prepare(
            (recorded, followed) ->
                new ResumePoint(Map.of(LOG, old, new Log("t", 1), old, other, old), Map.of()));

    acceptNewTopic("new");

    assertThat(plan.tables().resume()).isEqualTo(Map.of(LOG, new Position(0, "new"), other, old));
  }

  @Test
  void aReplayFromBeforeATopicWasCreatedAnewSkipsNoneOfItsRecords() throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    long kept = currentSnapshotId();
    run.commitTwoRecords();
    acceptNewTopic("new");

    replayFrom(kept);

    assertThat(plan.tables().resume()).isEqualTo(Map.of(LOG, new Position(0, "new")));
  }

  @Test
  void aReturnToAForkOfTheOldTopicSkipsNoneOfTheNewOnesRecords() throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    long fork = currentSnapshotId();
    run.commitTwoRecords();
    long abandoned = currentSnapshotId();
    replayFrom(fork);
    acceptNewTopic("new");

    replayFrom(abandoned);

    assertThat(plan.tables().resume()).isEqualTo(Map.of(LOG, new Position(0, "new")));
  }

  @Test
  void aRollbackCanBeSkippedButNotAlsoReplayed() throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    long kept = currentSnapshotId();
    run.commitTwoRecords();
    long removed = setCurrent(kept);
    assertThatThrownBy(() -> prepare(null, kept)).hasMessageContaining("--accept-skip " + removed);
    assertThatThrownBy(() -> prepare(removed, removed)).hasMessageContaining("not both");

    prepare(null, removed);
    new Run().commitTwoRecords();

    assertTables(List.of(0L, 4L), List.of(1L, 3L, 5L));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRecoveryThatCrashesBetweenItsCommitsCanBeRepeatedOrUndone(boolean isUndone)
      throws Exception {
    long removed = rollBackSecondCommit();
    QuarantineRepair repair = repair(SOURCE);
    QuarantineRepair crashing =
        request -> {
          repair.run(request);
          throw new IllegalStateException("Crash");
        };
    assertThatThrownBy(() -> recover(removed, crashing)).hasMessage("Crash");
    assertTables(List.of(0L), List.of(1L));

    if (isUndone) {
      setCurrent(removed);
      prepare(null, null);
    } else {
      prepare(removed, null);
      new Run().commitTwoRecords();
    }

    assertTables(List.of(0L, 2L), List.of(1L, 3L));
  }

  @Test
  void aRecoveryStopsIfARivalHasRevertedItsRepair() throws Exception {
    long removed = rollBackSecondCommit();
    QuarantineRepair repair = repair(SOURCE);
    QuarantineRepair beforeRival =
        request -> {
          Optional<QuarantineRepair.Result> own = repair.run(request);
          repair.run(request);
          return own;
        };

    assertThatThrownBy(() -> recover(removed, beforeRival)).hasMessageContaining("Another job");

    prepare(null, null);
    new Run().commitTwoRecords();
    prepare(null, null);
    assertTables(List.of(0L, 2L), List.of(1L, 3L));
  }

  @Test
  void aRecoveryThatARivalOvertakesChangesNothing() throws Exception {
    long removed = rollBackSecondCommit();
    List<QuarantineRepair.Result> ofRival = new ArrayList<>();
    QuarantineRepair stalling =
        request -> {
          ofRival.add(repair(SOURCE).run(request).orElseThrow());
          throw new IllegalStateException("Stall");
        };
    assertThatThrownBy(() -> recover(removed, stalling)).hasMessage("Stall");
    RollbackRepair.Source slow =
        (from, to, visitor) -> {
          if (!ofRival.isEmpty()) {
            recover(removed, request -> Optional.of(ofRival.remove(0)));
          }
          SOURCE.scan(from, to, visitor);
        };

    assertThatThrownBy(() -> recover(removed, repair(slow))).hasMessageContaining("Another job");

    new Run().commitTwoRecords();
    prepare(null, null);
    assertTables(List.of(0L, 2L), List.of(1L, 3L));
  }

  @Test
  void recordsAreReadAgainOnlyWithTheirQuarantine() throws Exception {
    long removed = rollBackSecondCommit();
    IngestTables alone =
        new IngestTables(
            "job", plan.tables().address(), plan.tables().uuid(), plan.tables().retries(), null);

    assertThatThrownBy(() -> check(alone, null, removed, null).prepare(NO_FEED))
        .hasMessageContainingAll(directory + "/bad", "Give the job that --quarantine");
  }

  @Test
  void aSkipOntoAForkThatHadComeFurtherRepeatsNothing() throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    long fork = currentSnapshotId();
    run.commitTwoRecords();
    long further = currentSnapshotId();
    replayFrom(fork);

    prepare(null, setCurrent(further));

    assertThat(plan.tables().resume()).isEqualTo(Map.of(LOG, new Position(4, "id")));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void aRollbackIsNoticedAfterOtherWritesAndExpiry(int retained) throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    long kept = currentSnapshotId();
    run.commitTwoRecords();
    long removed = setCurrent(kept);
    org.apache.iceberg.Table other = ApacheIceberg.load(directory.resolve("main"));
    other.newAppend().commit();
    other.newAppend().commit();
    other.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(retained).commit();
    assertThat(other.snapshots()).hasSize(retained);

    assertThatThrownBy(() -> plan.tables().resume()).hasMessageContaining("rolled back");
    if (retained == 1) {
      assertThatThrownBy(() -> prepare(removed, null))
          .hasMessageContainingAll("have expired", "--accept-skip " + removed);
      prepare(null, removed);
    } else {
      prepare(removed, null);
    }

    new Run().commitTwoRecords();
    assertThat(ApacheIceberg.ids(directory.resolve("main")))
        .containsExactlyInAnyOrder(0L, retained == 1 ? 4L : 2L);
  }

  @Test
  void aReplayDoesNotHideALogThatWasCutBackBeforeIt() throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    long kept = currentSnapshotId();
    run.commitTwoRecords();
    long removed = setCurrent(kept);
    ResumePoint.Finder cutToOne =
        (recorded, followed) ->
            recorded.get(LOG).offset() == 4
                ? new ResumePoint(Map.of(LOG, new Position(1, "id")), Map.of(LOG, "it is cut"))
                : new ResumePoint(recorded, Map.of());
    assertThatThrownBy(() -> check(plan.tables(), null, removed, null).prepare(cutToOne))
        .hasMessageContainingAll("it is cut", "--accept-loss " + removed);

    check(plan.tables(), removed, removed, null).prepare(cutToOne);

    assertThat(plan.tables().resume()).isEqualTo(Map.of(LOG, new Position(1, "id")));
  }

  private StartupCheck check(IngestTables tables, Long loss, Long replay, Long skip) {
    return new StartupCheck(tables, loss, replay, skip, repair(SOURCE), line -> {});
  }

  private QuarantineRepair repair(RollbackRepair.Source source) {
    return new RollbackRepair(source, plan.decoding(), null, line -> {});
  }

  private void recover(long removed, QuarantineRepair repair) throws IOException {
    new StartupCheck(plan.tables(), null, removed, null, repair, line -> {}).prepare(NO_FEED);
  }

  /** Returns the snapshot that was removed. */
  private long rollBackSecondCommit() throws Exception {
    Run run = new Run();
    run.commitTwoRecords();
    long kept = currentSnapshotId();
    run.commitTwoRecords();
    return setCurrent(kept);
  }

  private void replayFrom(long snapshotId) throws IOException {
    prepare(setCurrent(snapshotId), null);
  }

  /** Returns the snapshot that was current. */
  private long setCurrent(long snapshotId) {
    long last = currentSnapshotId();
    ApacheIceberg.load(directory.resolve("main"))
        .manageSnapshots()
        .setCurrentSnapshot(snapshotId)
        .commit();
    return last;
  }

  private void prepare(Long acceptedReplay, Long acceptedSkip) throws IOException {
    check(plan.tables(), null, acceptedReplay, acceptedSkip).prepare(NO_FEED);
  }

  private void acceptNewTopic(String identity) throws IOException {
    check(plan.tables(), currentSnapshotId(), null, null)
        .prepare(
            (recorded, followed) ->
                new ResumePoint(
                    Map.of(LOG, new Position(0, identity)), Map.of(LOG, "it is another topic")));
  }

  private long currentSnapshotId() {
    return ApacheIceberg.load(directory.resolve("main")).currentSnapshot().snapshotId();
  }
}
