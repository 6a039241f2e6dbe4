package dev.firn.internal.ingest.write;

import static dev.firn.internal.ingest.write.Events.event;
import static dev.firn.internal.ingest.write.Events.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.firn.FirnException;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.flink.types.Declaration;
import dev.firn.internal.ingest.debezium.DebeziumFormat;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Format;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.infer.Hints;
import dev.firn.internal.ingest.infer.Limits;
import dev.firn.internal.ingest.json.JsonFormat;
import dev.firn.internal.ingest.ledger.CommitGuard;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.Ledger;
import dev.firn.internal.ingest.ledger.ManyTablesCheck;
import dev.firn.internal.ingest.ledger.ManyTablesLedger;
import dev.firn.internal.ingest.ledger.MemberTables;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.ledger.ResumePoint;
import dev.firn.internal.ingest.ledger.StartupCheck;
import dev.firn.internal.ingest.ledger.TableRegistry;
import dev.firn.internal.ingest.message.Event;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.naming.TableTemplate;
import dev.firn.internal.ingest.replay.RollbackRepair;
import dev.firn.internal.sink.commit.CommitHook;
import dev.firn.internal.sink.commit.CommitTarget;
import dev.firn.internal.sink.commit.Committable;
import dev.firn.internal.sink.commit.OperatorMetrics;
import dev.firn.internal.sink.commit.TableCommitters;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.sink.route.TableBatch;
import dev.firn.internal.sink.route.TableSplitter;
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
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real decoders, writers and committers for many tables, without Flink between them. */
class ManyTablesTest {
  private static final List<Log> LOGS = List.of(new Log("t", 0), new Log("t", 1));
  private static final ResumePoint.Finder FEED =
      (recorded, followed) ->
          new ResumePoint(
              LOGS.stream()
                  .collect(
                      Collectors.toMap(
                          log -> log, log -> recorded.getOrDefault(log, new Position(0, "id")))),
              Map.of());

  private static final Limits LIMITS = new Limits(10, 20, 10_000);
  private static final Hints HINTS = Hints.of(Map.of(), "", Optional.empty());
  private static final Times TIMES = new Times(null, null, false);

  @TempDir Path directory;
  private IngestPlan plan;
  private final List<AutoCloseable> open = new ArrayList<>();

  /**
   * Each record, or just the table that it names. Its id is its place here, and the logs take
   * turns.
   */
  private final List<String> records = new ArrayList<>();

  /** One run of the job, with a reader and a writer for each log. */
  private final class Run {
    final List<MessageWriter> readers = new ArrayList<>();
    final List<BatchWriter> writers = new ArrayList<>();
    final long[] next = new long[LOGS.size()];
    final Ledger ledger;
    final ManyTablesLedger tables;
    final TableCommitters committer;
    Callable<?> afterLedgerCommit = () -> null;
    long checkpointId;
    long ledgerWatermark;

    Run() throws Exception {
      Map<Log, Position> starts = plan.tables().resume();
      WriteResources resources = new WriteResources(() -> 16 << 20, directory, 0);
      for (Log log : LOGS) {
        WriterSubtask subtask = new WriterSubtask(plan.sink().ownerId(), log.partition(), 0);
        ReadOffsets cursors = new ReadOffsets(() -> 0);
        cursors.mark(new Event.Mark(log, starts.get(log)));
        next[log.partition()] = starts.get(log).offset();
        TableSplitter splitter = new TableSplitter(log.partition(), LOGS.size());
        writers.add(new BatchWriter(plan, new TableWriters(subtask, resources)));
        readers.add(
            new MessageWriter(
                plan,
                outcomes -> new ManyTablesDecoder(plan, splitter, this::send, resources, outcomes),
                subtask,
                resources,
                cursors));
      }
      Supplier<TableCommitters> committers =
          () ->
              new TableCommitters(
                  "op", new OperatorMetrics(new UnregisteredMetricsGroup()), resources, false);
      Table main = plan.tables().open();
      ledger = new Ledger(plan.tables(), main, CommitGuard.NONE);
      tables = plan.ledgerOfTables(main, ledger, committers);
      committer = committers.get();
      Collections.addAll(open, tables, committer);
      open.addAll(readers);
      open.addAll(writers);
      CommitTarget target =
          CommitTarget.takingOver(plan.sink(), main, plan.tables().sink(), interrupted());
      tables.start();
      ledger.start(plan.sink().ownerId(), "op");
      committer.open(List.of("ledger"), name -> target);
    }

    private CommitHook interrupted() {
      return (CommitHook)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {CommitHook.class},
              (proxy, method, arguments) -> {
                if (method.getName().equals("committed")) {
                  afterLedgerCommit.call();
                }
                try {
                  return method.invoke(tables, arguments);
                } catch (InvocationTargetException e) {
                  throw e.getCause();
                }
              });
    }

    private void send(TableBatch batch) {
      try {
        writers.get(batch.writer()).write(batch);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** Adds records, and takes a checkpoint after all that there are. */
    Run commit(String... names) throws Exception {
      Collections.addAll(records, names);
      return commitUpTo(records.size());
    }

    Run commitUpTo(int end) throws Exception {
      checkpointAt(end);
      committer.commit(
          checkpointId,
          ledgerWatermark,
          Map.of("ledger", List.of(Committable.empty(plan.sink()).result())));
      return this;
    }

    void checkpointAt(int end) throws Exception {
      List<WriterReport> reports = new ArrayList<>();
      for (Log log : LOGS) {
        int reader = log.partition();
        for (long id; (id = next[reader] * LOGS.size() + reader) < end; ) {
          String json = json((int) id);
          readers.get(reader).write(Message.line(log, next[reader]++, json.getBytes(UTF_8)));
        }
        reports.addAll(readers.get(reader).flush());
      }
      for (BatchWriter writer : writers) {
        reports.addAll(writer.flush());
      }
      for (WriterReport report : reports) {
        if (plan.isOwn(report.files())) {
          ledger.add(report.entry());
        } else {
          tables.add(report.files(), report.entry());
        }
      }
      ledger.endBatch(++checkpointId);
      ledgerWatermark = tables.endBatch(checkpointId, checkpointId * 1_000);
    }

    void crashAfterLedgerCommit(String... names) {
      afterLedgerCommit =
          () -> {
            throw new IllegalStateException("Crash");
          };
      assertThatThrownBy(() -> commit(names)).hasStackTraceContaining("Crash");
    }
  }

  @BeforeEach
  void createLedger() throws IOException {
    createLedger("{t}", new JsonFormat(LIMITS, HINTS, TIMES));
  }

  private void createLedger(String table, Format format) throws IOException {
    TableTemplate template =
        TableTemplate.parse(directory + "/" + table, null, "job").orElseThrow();
    TableMetadata ledger =
        new Declaration(StructType.of(Field.optional(1, "x", PrimitiveType.LONG)), null, Map.of())
            .create(template.ledger())
            .metadata();
    SinkPlan sink = new SinkOptions(Map.of()).plan(template.ledger(), ledger, ledger.schema());

    Decoding decoding = new Decoding(format, List.of(), LIMITS, HINTS, TIMES);
    plan =
        new IngestPlan(
            new IngestTables(
                "job",
                template.ledger(),
                ledger.uuid(),
                sink.commit().retryPolicy(),
                Quarantine.openOrCreate(TableAddress.of(directory.resolve("bad").toString()))),
            sink,
            Map.of(),
            decoding,
            true,
            null,
            new ManyTables(template, new TableDefinition(null, null, Map.of()), 10, false));
    submit(null, null);
  }

  @AfterEach
  void closeRuns() throws Exception {
    for (AutoCloseable resource : open) {
      resource.close();
    }
  }

  @Test
  void aStartCommitsWhatIsPendingOnce() throws Exception {
    new Run().commit("a", "b").crashAfterLedgerCommit("a", "c", "!a");
    assertThat(ids("a")).containsExactly(0L);

    // A replay must not find a bad record while the table lacks the changes before it.
    submit(null, null);
    plan.tables().resume();
    assertThat(ApacheIceberg.records(directory.resolve("bad"))).isEmpty();
    new Run();
    new Run().commit("c", "b");

    assertAllTables();
    assertThat(ApacheIceberg.load(directory.resolve("b")).currentSnapshot().summary())
        .containsEntry("firn.ingest.written", "1")
        .containsEntry("firn.ingest.offsets", "{\"t\":{\"0\":[3,4]}}");
    assertThat(ledgerDirectory().resolve("data")).isEmptyDirectory();
  }

  @Test
  void checkpointsThatShareAPendingBatchKeepTheOrderOfEachKey() throws Exception {
    new Declaration(
            StructType.of(Field.required(1, "id", PrimitiveType.LONG)),
            null,
            Map.of(),
            List.of("id"))
        .create(TableAddress.of(directory.resolve("keyed").toString()));
    Run run = new Run();
    for (String version : List.of("first", "second", "third")) {
      for (int id = 0; id < 4; id++) {
        // Each checkpoint also brings a new column, and so a new schema.
        records.add("{'t': 'keyed', 'id': %d, 'v': '%s', '%<s': true}".formatted(id, version));
      }
      run.checkpointAt(records.size());
    }
    run.crashAfterLedgerCommit();

    new Run();

    assertThat(ids("keyed")).containsExactly(0L, 1L, 2L, 3L);
    assertThat(ApacheIceberg.records(directory.resolve("keyed")))
        .map(row -> row.get("v"))
        .containsOnly("third");
  }

  @Test
  void aPendingTruncationSurvivesACrash() throws Exception {
    createLedger("mirror/{source.table}", new DebeziumFormat(null, TIMES, false, null));
    new Run()
        .commit(event('c', 10, row(1, "before")), event('c', 20, row(2, "before")))
        .crashAfterLedgerCommit(event('t', 30, null), event('c', 40, row(3, "after")));

    new Run();

    assertThat(ids("mirror/t")).containsExactly(3L);
  }

  @Test
  void aReaderWaitsForADeadRunsBatchUntilAStartCommitsItOrItsTimeIsUp() throws Exception {
    new Run().commit("a", "a").crashAfterLedgerCommit("a", "a");
    Table ledger = plan.tables().open();
    TableRegistry.Member member = TableRegistry.of(ledger.metadata()).members().get(0);
    MemberTables members = new MemberTables(plan.tables());
    Table table = members.open(plan.manyTables().template().address("a"), member.uuid());

    assertThatThrownBy(() -> members.awaitPendingRows(table, member, ledger, Duration.ofMillis(1)))
        .as("a failure after which Flink restarts the job")
        .isExactlyInstanceOf(FirnException.class)
        .hasMessageContaining("are still not committed, so the job starts again");

    FutureTask<String> reader =
        new FutureTask<>(
            () -> {
              members.awaitPendingRows(table, member, ledger, Duration.ofDays(1));
              return table
                  .metadata()
                  .history()
                  .current()
                  .orElseThrow()
                  .summary()
                  .get("total-records");
            });
    new Thread(reader).start();
    new Run();
    assertThat(reader.get()).isEqualTo("4");
  }

  @Test
  void aTableThatLosesRowsAheadOfAnUnfinishedRereadGetsThemToo() throws Exception {
    Run run = new Run().commit("a", "b", "c", "c").commit("b", "a");
    long keptOfB = snapshot("b");
    run.commit("a", "b", "b", "c");
    FileUtils.deleteDirectory(directory.resolve("a").toFile());
    submit(ledgerSnapshot(), null);

    rollBack("b", keptOfB);
    FileUtils.deleteDirectory(directory.resolve("c").toFile());
    submit(ledgerSnapshot(), null);
    new Run().commit();

    assertAllTables();
  }

  @Test
  void aZombieThatWakesAfterItsLedgerCommitRepeatsNothing() throws Exception {
    Run zombie = new Run().commit("a", "b");
    zombie.afterLedgerCommit =
        () -> {
          new Run().commit("a", "!b").crashAfterLedgerCommit("b", "b");
          return null;
        };

    assertThatThrownBy(() -> zombie.commit("a", "b")).hasStackTraceContaining("Another run");

    new Run();
    assertAllTables();
  }

  @Test
  void aSickTableFailsTheJobAndLosesNothing() throws Exception {
    Run run = new Run().commit("a", "b");
    run.afterLedgerCommit = () -> Files.move(directory.resolve("a"), directory.resolve("away"));

    assertThatThrownBy(() -> run.commit("a", "b")).hasStackTraceContaining(directory + "/a");

    assertThat(ids("b")).containsExactly(1L, 3L);
    assertThatThrownBy(Run::new).hasMessageContaining("has been dropped");
    Files.move(directory.resolve("away"), directory.resolve("a"));
    submit(null, null);
    new Run();
    assertAllTables();
  }

  @Test
  void rowsThatATableCannotTakeAreReadAgainByConsent() throws Exception {
    new Run().commit("a", "b").crashAfterLedgerCommit("a", "b");
    try (Stream<Path> files = Files.list(directory.resolve("a/data"))) {
      String kept = ApacheIceberg.files(directory.resolve("a")).get(0).location();
      for (Path file : files.filter(path -> !kept.endsWith(path.toString())).toList()) {
        Files.delete(file);
      }
    }

    assertThatThrownBy(Run::new).hasMessageContaining("which is gone");
    assertThatThrownBy(() -> submit(null, null)).hasMessageContaining("which is gone");
    submit(ledgerSnapshot(), null);
    new Run().commit();

    assertAllTables();
  }

  @Test
  void aQuietTableGetsNoCommitAndHoldsNothingBack() throws Exception {
    Run run = new Run().commit("quiet", "busy");
    String before = ApacheIceberg.load(directory.resolve("quiet")).properties().toString();

    run.commit("busy", "busy").commit("busy", "busy");
    // The tables have yet to take the third checkpoint when the ledger records it.
    assertThat(run.ledgerWatermark).isEqualTo(2_000);
    assertThat(run.commit().ledgerWatermark).isEqualTo(4_000);

    submit(null, null);
    assertThat(plan.tables().resume().values()).map(Position::offset).containsExactly(3L, 3L);
    new Run().commit("busy");
    assertThat(ApacheIceberg.load(directory.resolve("quiet")).properties())
        .hasToString(before)
        .containsEntry("firn.complete-up-to", "1970-01-01T00:00:01.001Z");
    assertAllTables();
  }

  @Test
  void aRollbackIsReadAgainForItsTableAlone() throws Exception {
    Run run = new Run().commit("a", "b", "c", "c");
    long keptOfA = snapshot("a");
    run.commit("a", "b", "!b", "a");
    long keptOfB = snapshot("b");
    run.commit("b", "a", "c", "b");
    rollBack("a", keptOfA);

    assertThatThrownBy(() -> run.commit("a", "c")).hasStackTraceContaining("rolled back");
    assertThatThrownBy(() -> submit(1L, null))
        .hasMessageContainingAll("/a has been rolled back", "--accept-replay " + ledgerSnapshot());
    submit(ledgerSnapshot(), null);
    // The job stops half way, and meanwhile another table is rolled back.
    new Run().commitUpTo(10);
    rollBack("b", keptOfB);
    submit(ledgerSnapshot(), null);
    new Run().commit("a", "b");

    assertAllTables();
    assertThat(ApacheIceberg.load(ledgerDirectory()).properties())
        .doesNotContainKey("firn.ingest.reread");
  }

  @ParameterizedTest
  @CsvSource({"true, false", "false, false", "true, true", "false, true"})
  void aRollbackThatIsUndoneDuringItsRereadRepeatsNothing(boolean replays, boolean isPending)
      throws Exception {
    Run run = new Run().commit("a", "a");
    long kept = snapshot("a");
    run.commit("a", "a", "b", "a").commit("a", "a", "!a", "a");
    long newest = snapshot("a");
    rollBack("a", kept);
    submit(ledgerSnapshot(), null);
    Run reread = new Run().commitUpTo(4);
    if (isPending) {
      reread.crashAfterLedgerCommit("a", "b");
    }

    ApacheIceberg.load(directory.resolve("a"))
        .manageSnapshots()
        .setCurrentSnapshot(newest)
        .commit();
    submit(replays ? ledgerSnapshot() : null, replays ? null : ledgerSnapshot());
    new Run().commit("a", "b");

    assertAllTables();
  }

  @Test
  void aRollbackCanBeSkippedWithoutLosingWhatIsPending() throws Exception {
    Run run = new Run().commit("a", "b");
    long kept = snapshot("a");
    run.commit("a", "b").crashAfterLedgerCommit("a", "b");
    rollBack("a", kept);

    submit(null, ledgerSnapshot());
    new Run().commit("a");

    assertThat(ids("a")).containsExactly(0L, 4L, 6L);
  }

  @Test
  void aDroppedTableIsRefusedAndThenReadAgainOrSkipped() throws Exception {
    new Run().commit("a", "b", "c", "a");
    FileUtils.deleteDirectory(directory.resolve("a").toFile());
    assertThatThrownBy(() -> submit(null, null)).hasMessageContaining("/a has been dropped");
    submit(ledgerSnapshot(), null);
    new Run().commit("b");
    assertAllTables();

    FileUtils.deleteDirectory(directory.resolve("b").toFile());
    new Declaration(StructType.of(Field.optional(1, "id", PrimitiveType.LONG)), null, Map.of())
        .create(TableAddress.of(directory.resolve("b").toString()));
    assertThatThrownBy(() -> new Run().commit("b")).hasMessageContaining("replaced by another");
    submit(null, ledgerSnapshot());
    new Run().commit();

    assertThat(ids("b")).containsExactly(5L);
  }

  @Test
  void anOldCopyOfATableCatchesUpAndOneOfTheLedgerIsRefused() throws Exception {
    Run run = new Run().commit("a", "b");
    FileUtils.copyDirectory(directory.resolve("a").toFile(), directory.resolve("1").toFile());
    FileUtils.copyDirectory(ledgerDirectory().toFile(), directory.resolve("2").toFile());
    run.commit("b", "a").commit("a", "b");

    restore("1", directory.resolve("a"));
    assertThatThrownBy(() -> submit(null, null)).hasMessageContaining("/a lacks commits");
    submit(ledgerSnapshot(), null);
    new Run().commit();
    assertAllTables();

    restore("2", ledgerDirectory());
    assertThatThrownBy(() -> submit(ledgerSnapshot(), null)).hasMessageContaining("stored twice");
  }

  @Test
  void runsThatCrashAndOverlapAtRandomStoreEachRecordOnce() throws Exception {
    Random random = new Random(7);
    List<Run> runs = new ArrayList<>();
    for (int step = 0; step < 25; step++) {
      if (runs.isEmpty() || random.nextInt(4) == 0) {
        runs.add(new Run());
      }
      Run run = runs.get(random.nextInt(runs.size()));
      int fate = random.nextInt(5);
      run.afterLedgerCommit =
          () -> {
            if (fate == 0) {
              throw new IllegalStateException("Crash");
            }
            return fate == 1 && runs.add(new Run());
          };
      String[] names =
          Stream.generate(() -> (random.nextInt(8) == 0 ? "!t" : "t") + random.nextInt(4))
              .limit(3)
              .toArray(String[]::new);
      Throwable failure = catchThrowable(() -> run.commit(names));
      if (failure != null) {
        assertThat(ExceptionUtils.stringifyException(failure))
            .containsAnyOf("Crash", "Another run", "another run");
        runs.remove(run);
      }
    }

    new Run().commit();
    assertAllTables();
  }

  private String json(int id) {
    String name = records.get(id);
    if (name.startsWith("{")) {
      return name.replace('\'', '"');
    }
    // The table can be told from the start of a record that is malformed later on.
    return name.startsWith("!")
        ? "{\"t\": \"%s\", \"id\": ]".formatted(name.substring(1))
        : "{\"t\": \"%s\", \"id\": %d}".formatted(name, id);
  }

  private void assertAllTables() {
    Map<String, List<Long>> expected = new HashMap<>();
    for (int id = 0; id < records.size(); id++) {
      String name = records.get(id).startsWith("!") ? "!" : records.get(id);
      expected.computeIfAbsent(name, unused -> new ArrayList<>()).add((long) id);
    }
    assertThat(ApacheIceberg.records(directory.resolve("bad")))
        .map(row -> (Long) row.get("kafka_offset") * 2 + (Integer) row.get("kafka_partition"))
        .containsExactlyInAnyOrderElementsOf(requireNonNullElse(expected.remove("!"), List.of()));
    expected.forEach((name, ids) -> assertThat(ids(name)).as(name).isEqualTo(ids));
  }

  private List<Long> ids(String table) {
    return ApacheIceberg.records(directory.resolve(table)).stream()
        .map(row -> (Long) row.get("id"))
        .sorted()
        .toList();
  }

  private void submit(Long acceptedReplay, Long acceptedSkip) throws IOException {
    TableTemplate template = plan.manyTables().template();
    RollbackRepair.Source source =
        (from, to, visitor) -> {
          for (int id = 0; id < records.size(); id++) {
            visitor.accept(
                Message.line(
                    LOGS.get(id % LOGS.size()), id / LOGS.size(), json(id).getBytes(UTF_8)));
          }
        };
    RollbackRepair repair = new RollbackRepair(source, plan.decoding(), template, line -> {});
    new ManyTablesCheck(
            new StartupCheck(plan.tables(), null, acceptedReplay, acceptedSkip, repair, line -> {}),
            template)
        .prepare(FEED);
  }

  private Path ledgerDirectory() {
    return directory.resolve("firn_ledger_job");
  }

  private long ledgerSnapshot() {
    return snapshot("firn_ledger_job");
  }

  private long snapshot(String table) {
    return ApacheIceberg.load(directory.resolve(table)).currentSnapshot().snapshotId();
  }

  private void rollBack(String table, long snapshotId) {
    ApacheIceberg.load(directory.resolve(table)).manageSnapshots().rollbackTo(snapshotId).commit();
  }

  private void restore(String copy, Path table) throws IOException {
    FileUtils.deleteDirectory(table.toFile());
    Files.move(directory.resolve(copy), table);
  }
}
