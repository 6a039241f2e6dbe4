package dev.firn.internal.ingest.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.flink.options.Flags;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.ledger.ResumePoint;
import dev.firn.internal.ingest.replay.ReplayResult;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.retry.RetryPolicy;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Apache Iceberg reads the tables and the quarantine. */
@Tag("slow")
@ExtendWith(SharedCluster.class)
@Timeout(120)
class ReplayTest {
  @TempDir Path directory;
  private Path table;
  private Path bad;

  /** Stands for the end of the process, so nothing catches it. */
  private static final class Killed extends Error {
    private static final long serialVersionUID = 1L;
  }

  @BeforeEach
  void nameTables() {
    table = directory.resolve("db/t");
    bad = directory.resolve("bad");
  }

  private static StreamExecutionEnvironment env() {
    return StreamExecutionEnvironment.getExecutionEnvironment(SharedCluster.checkpointing(5));
  }

  /** Does something between the planning of each job and its start, and after its end. */
  private static Supplier<StreamExecutionEnvironment> around(Callable<?> before, Runnable after) {
    return () ->
        new StreamExecutionEnvironment(SharedCluster.checkpointing(5)) {
          @Override
          public JobClient executeAsync(StreamGraph graph) throws Exception {
            before.call();
            JobClient job = env().executeAsync(graph);
            job.getJobExecutionResult().get();
            after.run();
            return job;
          }
        };
  }

  private static Object kill() {
    throw new Killed();
  }

  private IngestFlags flags(String first, String... more) {
    return Flags.parse(
        new IngestFlags(),
        Stream.concat(Stream.of("--table=" + table, "--quarantine=" + bad, first), Stream.of(more))
            .toArray(String[]::new));
  }

  /** Adds lines to a file, and loads it. Single quotes stand for double ones. */
  private Path ingest(String name, String lines, String... more) throws Exception {
    Path file = directory.resolve(name);
    Files.writeString(
        file, lines.replace('\'', '"'), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    StreamExecutionEnvironment env = env();
    Ingest.addTo(env, flags("--file=" + file, more), line -> {});
    env.execute();
    return file;
  }

  private ReplayResult replay(Supplier<StreamExecutionEnvironment> environments, String... more)
      throws Exception {
    return Replay.run(flags("--replay=" + bad, more), environments, line -> {});
  }

  private static List<String> column(Path of, String... names) {
    return ApacheIceberg.records(of).stream()
        .map(
            row ->
                Stream.of(names).map(name -> "" + row.get(name)).collect(Collectors.joining(":")))
        .sorted()
        .toList();
  }

  @Test
  void eachRecordLandsOnceThroughKillsAndRivals() throws Exception {
    String offsets = "--metadata=offset";
    ingest("a", "{'id': 1}\n", offsets);
    ingest(
        "a",
        "{'id': 2, 'x': 'b'}\n{'id': 'three'}\n{'id': 4, 'x': 'd'}\n",
        offsets,
        "--no-evolution");
    ingest("other", "{'id': 5, 'x': 'e'}\n", offsets, "--no-evolution");
    // As after a rollback, the quarantine has each record twice.
    org.apache.iceberg.Table quarantine = ApacheIceberg.load(bad);
    List<List<?>> rows = ApacheIceberg.rows(bad);
    ApacheIceberg.append(quarantine, rows);
    String ownFile = "--file=" + directory.resolve("a");

    assertThatThrownBy(() -> replay(around(ReplayTest::kill, () -> {}), offsets, ownFile))
        .isInstanceOf(Killed.class);
    assertThat(column(table, "id")).containsExactly("1");
    // One replay stalls with its plan, while another stores the records and is killed.
    AtomicBoolean isFirst = new AtomicBoolean(true);
    Callable<?> rival =
        () ->
            isFirst.getAndSet(false)
                ? assertThatThrownBy(
                        () -> replay(around(() -> null, ReplayTest::kill), offsets, ownFile))
                    .isInstanceOf(Killed.class)
                : null;
    assertThatThrownBy(() -> replay(around(rival, ReplayTest::kill), offsets, ownFile))
        .isInstanceOf(Killed.class);
    assertThat(column(table, "id")).containsExactly("1", "2", "4");
    assertThat(replay(ReplayTest::env, offsets, ownFile)).isEqualTo(new ReplayResult(2, 0, 1));

    assertThat(column(table, "id", "kafka_offset", "x"))
        .containsExactly("1:1:null", "2:2:b", "4:4:d");
    assertThat(column(bad, "kafka_offset")).containsExactly("1", "1", "3");
    assertThat(column(bad, "reason")).anyMatch(reason -> reason.contains("\"three\""));
    assertThat(ApacheIceberg.load(bad).refs()).containsOnlyKeys("main");

    Set<String> times = Set.copyOf(column(bad, "kafka_offset", "quarantined_at"));
    FutureTask<ReplayResult> other = new FutureTask<>(() -> replay(ReplayTest::env, offsets));
    new Thread(other).start();
    replay(ReplayTest::env, offsets);
    other.get();
    assertThat(column(table, "id")).containsExactly("1", "2", "4", "5");
    assertThat(column(bad, "kafka_offset", "quarantined_at")).hasSize(1).isSubsetOf(times);
  }

  private static long head(Path of) {
    return ApacheIceberg.load(of).currentSnapshot().snapshotId();
  }

  /** Returns the snapshot that was current. */
  private static long setCurrent(Path of, long snapshotId) {
    long last = head(of);
    ApacheIceberg.load(of).manageSnapshots().setCurrentSnapshot(snapshotId).commit();
    return last;
  }

  /** Each record's id is its offset. */
  private void assertPlaces(Path of, String stored, String quarantined) {
    assertThat(String.join(" ", column(of, "id"))).as("stored").isEqualTo(stored);
    assertThat(String.join(" ", column(bad, "kafka_offset"))).as("bad").isEqualTo(quarantined);
  }

  @Test
  void aStartDoesNotTakeAReplayThatEndsMeanwhileForARollback() throws Exception {
    ingest("a", "{'id': 1}\n");
    Path file = ingest("a", "{'id': 2, 'x': 1}\n", "--no-evolution");
    TableAddress address = TableAddress.of(table.toString());
    TableMetadata metadata = address.open().metadata();
    IngestTables tables =
        new IngestTables(
            "default",
            address,
            metadata.uuid(),
            RetryPolicy.of(metadata.properties()),
            Quarantine.openOrCreate(TableAddress.of(bad.toString())));
    IngestFlags flags = flags("--file=" + file);

    flags
        .startupCheck(tables, flags.decoding(), null, line -> {})
        .prepare(
            (recorded, followed) -> {
              assertThatCode(() -> replay(ReplayTest::env)).doesNotThrowAnyException();
              return ResumePoint.NO_FEED.from(recorded, followed);
            });

    assertPlaces(table, "1 2", "");
  }

  @Test
  void expiryIsNotTakenForARollback() throws Exception {
    ingest("a", "{'id': 1}\n");
    long kept = head(table);
    ingest("a", "{'id': 2}\n");
    ingest("a", "", "--accept-replay=" + setCurrent(table, kept));
    ingest("a", "{'id': 3, 'x': 1}\n{'id': 'four'}\n", "--no-evolution");
    replay(ReplayTest::env);
    ingest("a", "{'id': 5}\n");

    for (Path expired : List.of(table, bad)) {
      ApacheIceberg.load(expired).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
      List<Long> heads = List.of(head(table), head(bad));
      ingest("a", "");
      assertThat(List.of(head(table), head(bad))).isEqualTo(heads);
    }
    assertThat(replay(ReplayTest::env)).isEqualTo(new ReplayResult(0, 0, 1));
    assertPlaces(table, "1 2 3 5", "4");
  }

  @Test
  void aRollbackIntoAReplayRestoresItsLaterPartsThroughCrashes() throws Exception {
    String large = "--max-message-size=20mb";
    ingest("a", "{'id': 1}\n");
    // The first record fills a part.
    ingest(
        "a",
        "{'id': 2, 'x': 1" + " ".repeat(16 << 20) + "}\n{'id': 3, 'x': 1}\n{'id': 'four'}\n",
        "--no-evolution",
        large);
    List<Long> parts = new ArrayList<>();
    replay(around(() -> null, () -> parts.add(head(table))), large);
    assertThat(parts).hasSize(2);
    setCurrent(table, parts.get(0));

    // The progress line comes between the commit of the quarantine and that of the table.
    assertThatThrownBy(() -> Replay.run(flags("--replay=" + bad), ReplayTest::env, line -> kill()))
        .isInstanceOf(Killed.class);
    ingest("a", "", large);
    assertPlaces(table, "1 2", "3 4");

    assertThat(replay(ReplayTest::env)).isEqualTo(new ReplayResult(1, 0, 1));
    assertPlaces(table, "1 2 3", "4");
  }

  @Test
  void aSecondRollbackKeepsRestoredRecordsOrNamesThemAsLost() throws Exception {
    ingest("a", "{'id': 1}\n");
    ingest("a", "{'id': 2, 'x': 1}\n", "--no-evolution");
    long kept = head(table);
    replay(ReplayTest::env);
    long endOfReplay = head(bad);
    setCurrent(table, kept);
    ingest("a", "");

    ingest("a", "", "--accept-replay=" + setCurrent(table, kept));
    assertPlaces(table, "1", "2");

    long removed = setCurrent(table, kept);
    ApacheIceberg.load(bad).expireSnapshots().expireSnapshotId(endOfReplay).commit();
    assertThatThrownBy(() -> ingest("a", "", "--accept-replay=" + removed))
        .hasMessageContainingAll("have expired", "--accept-loss " + removed);
    assertPlaces(table, "1", "2");
  }

  @Test
  void aRollbackPutsReplayedRecordsBackUnlessTheyAreReadAgain() throws Exception {
    ingest("a", "{'id': 1}\n");
    ingest("a", "{'id': 2, 'x': 1}\n", "--no-evolution");
    long kept = head(table);
    ingest("a", "{'id': 3, 'x': 1}\n", "--no-evolution");
    replay(ReplayTest::env);
    ingest("a", "{'id': 4}\n");
    long removed = setCurrent(table, kept);

    ingest("a", "", "--accept-replay=" + removed);
    assertPlaces(table, "1 3 4", "2");
    long reread = head(table);
    replay(ReplayTest::env);
    assertPlaces(table, "1 2 3 4", "");

    setCurrent(table, removed);
    ingest("a", "", "--accept-replay=" + reread);
    assertPlaces(table, "1 2 3 4", "");
  }

  @Test
  void aReplayThatAloneWasRolledBackIsRepeatedOrNamedAsLost() throws Exception {
    Path member = directory.resolve("db/a");
    table = directory.resolve("db/{kind}");
    ingest("a", "{'kind': 'a', 'id': 1}\n");
    ingest("a", "{'kind': 'a', 'id': 2, 'x': 1}\n", "--no-evolution");
    long kept = head(member);
    replay(ReplayTest::env);
    setCurrent(member, kept);

    assertThat(replay(ReplayTest::env)).isEqualTo(new ReplayResult(1, 0, 0));
    assertPlaces(member, "1 2", "");

    long removed = setCurrent(member, kept);
    ApacheIceberg.load(bad).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    assertThatThrownBy(() -> replay(ReplayTest::env, "--accept-replay=" + removed))
        .hasMessageContainingAll("have expired", "Undo the rollback", "--accept-loss " + removed);
    setCurrent(member, removed);
    replay(ReplayTest::env);
    assertPlaces(member, "1 2", "");

    setCurrent(member, kept);
    replay(ReplayTest::env, "--accept-loss=" + removed);
    replay(ReplayTest::env);
    assertPlaces(member, "1", "");
  }

  @Test
  void aRecordThatIsReadAgainLeavesTheQuarantineUntilThatIsUndone() throws Exception {
    ingest("a", "{'id': 1}\n");
    long kept = head(table);
    ingest("a", "{'id': 2, 'x': 1}\n{'id': 'three'}\n", "--no-evolution");
    assertThatThrownBy(() -> replay(around(ReplayTest::kill, () -> {}))).isInstanceOf(Killed.class);
    long removed = setCurrent(table, kept);
    assertThatThrownBy(() -> replay(ReplayTest::env))
        .hasMessageContainingAll("rolled back", "Start that job");

    ingest("a", "{'id': 'four'}\n", "--accept-replay=" + removed);
    assertPlaces(table, "1 2", "3 4");
    long reread = head(table);
    replay(ReplayTest::env);
    assertPlaces(table, "1 2", "3 4");

    setCurrent(table, removed);
    ingest("a", "", "--accept-replay=" + reread);
    assertPlaces(table, "1", "2 3 4");
  }

  @Test
  void aRecoveryEndsAnUnfinishedReplay() throws Exception {
    ingest("a", "{'id': 1}\n");
    long first = head(table);
    ingest("a", "{'id': 2, 'x': 1}\n{'id': 'three'}\n", "--no-evolution");
    long second = head(table);
    assertThatThrownBy(() -> replay(around(() -> null, ReplayTest::kill)))
        .isInstanceOf(Killed.class);
    long replayed = setCurrent(table, second);
    ingest("a", "");
    assertPlaces(table, "1", "2 3");

    ingest("a", "", "--accept-replay=" + setCurrent(table, replayed));
    assertPlaces(table, "1 2", "3");

    Callable<?> recover =
        () -> {
          long last =
              JobRecord.stampOf(TableAddress.of(table.toString()).open().metadata(), "default")
                  .orElseThrow()
                  .snapshotId();
          setCurrent(table, first);
          return ingest("a", "", "--accept-replay=" + last);
        };
    assertThatThrownBy(() -> replay(around(recover, () -> {})))
        .hasStackTraceContaining("has ended this replay");
    assertPlaces(table, "1 2", "3");
  }

  @Test
  void aJobThatIsNamedLikeAReplayStillRefusesARollback() throws Exception {
    ingest("a", "{'id': 1}\n", "--name=replay");
    long kept = head(table);
    ingest("a", "{'id': 2}\n", "--name=replay");
    long removed = setCurrent(table, kept);

    assertThatThrownBy(() -> ingest("a", "", "--name=replay"))
        .hasMessageContaining("--accept-replay " + removed);
  }

  @Test
  void aRecordThatItsSourceNoLongerHasStaysInTheQuarantine() throws Exception {
    ingest("a", "{'id': 1}\n");
    long kept = head(table);
    Path file = ingest("a", "{'id': 2, 'x': 1}\n", "--no-evolution");
    long removed = setCurrent(table, kept);
    Files.delete(file);

    ingest("a", "{'id': 1}\n{'id': 7}\n", "--accept-replay=" + removed);

    assertPlaces(table, "1 7", "2");
  }

  @Test
  void oneOfManyTablesThatIsReadAgainTakesItsRecordsOutOfTheQuarantine() throws Exception {
    Path member = directory.resolve("db/a");
    Path ledger = directory.resolve("db/firn_ledger_default");
    table = directory.resolve("db/{kind}");
    String record = "{'kind': '%s', 'id': %d}\n";
    ingest("a", record.formatted("b", 1));
    ingest("a", record.formatted("a", 2) + record.formatted("c", 3), "--max-tables=1");
    ingest("a", record.formatted("a", 4));
    long kept = head(member);
    ingest("a", record.formatted("a", 5) + "{'kind': 'a', 'id': 6, 'x': 1}\n", "--no-evolution");
    setCurrent(member, kept);

    ingest("a", "", "--accept-replay=" + head(ledger));
    assertPlaces(member, "4 5 6", "2 3");

    // The record that had no table is read again too.
    FileUtils.deleteDirectory(member.toFile());
    ingest("a", "", "--accept-replay=" + head(ledger));
    assertPlaces(member, "2 4 5 6", "3");
  }

  private void createWithKey(String first) throws Exception {
    ingest("first", first);
    ApacheIceberg.load(table)
        .updateSchema()
        .allowIncompatibleChanges()
        .requireColumn("id")
        .setIdentifierFields("id")
        .commit();
  }

  @Test
  void noNewerChangeOfAKeyIsUndone() throws Exception {
    createWithKey("{'id': 3, 'v': 'old'}\n");
    String refused = "{'id': %d, 'v': 'bad', 'x': 1}\n";
    ingest(
        "a",
        "{'id': 1, 'v': 'old'}\n"
            + IntStream.rangeClosed(1, 5).mapToObj(refused::formatted).collect(Collectors.joining())
            + "{'id': 2, 'v': 'same commit'}\n",
        "--no-evolution");
    Path gone =
        ingest("b", "{'id': 4, 'v': 'other file'}\n" + refused.formatted(6), "--no-evolution");
    Files.delete(gone);
    org.apache.iceberg.Table judge = ApacheIceberg.load(table);
    judge
        .newDelete()
        .deleteFile(
            ApacheIceberg.files(table).stream()
                .min(Comparator.comparingLong(org.apache.iceberg.DataFile::dataSequenceNumber))
                .orElseThrow())
        .commit();
    AtomicBoolean isFirst = new AtomicBoolean(true);
    Callable<?> overtake =
        () -> isFirst.getAndSet(false) ? ingest("a", "{'id': 5, 'v': 'meanwhile'}\n") : null;

    assertThat(replay(around(overtake, () -> {}))).isEqualTo(new ReplayResult(1, 4, 1));

    assertThat(column(table, "id", "v"))
        .containsExactly("1:bad", "2:same commit", "4:other file", "5:meanwhile");
    assertThat(column(bad, "reason")).singleElement().asString().contains("its file is gone");
  }

  @Test
  void laterPartialUpdatesAreAppliedAgain() throws Exception {
    createWithKey("{'id': 1, 'a': 'old', 'b': 'old'}\n");
    ApacheIceberg.load(table)
        .updateProperties()
        .set(TableProperties.MERGE_ENGINE.key(), "partial-update")
        .commit();
    ingest(
        "a",
        "{'id': 1, 'a': 'bad', 'b': 'bad', 'x': 'bad'}\n{'id': 1, 'b': 'new'}\n",
        "--no-evolution");

    assertThat(replay(ReplayTest::env)).isEqualTo(new ReplayResult(1, 0, 0));

    assertThat(column(table, "a", "b", "x")).containsExactly("bad:new:bad");
    assertThat(ApacheIceberg.records(bad)).isEmpty();
  }

  @Test
  void recordsOfManyTablesFindTheirsAlsoIfTheyHadNone() throws Exception {
    table = directory.resolve("db/{kind}");
    ingest("a", "{'kind': 'a', 'id': 1}\n");
    ingest(
        "a",
        "{'kind': 'a', 'id': 2, 'x': 1}\n{'kind': 'b', 'id': 3}\n{'id': 4}\n",
        "--no-evolution",
        "--max-tables=1");

    assertThat(replay(ReplayTest::env)).isEqualTo(new ReplayResult(2, 0, 1));
    assertThat(replay(ReplayTest::env)).isEqualTo(new ReplayResult(0, 0, 1));
    ingest("a", "{'kind': 'b', 'id': 5}\n");

    assertThat(column(directory.resolve("db/a"), "id")).containsExactly("1", "2");
    assertThat(column(directory.resolve("db/b"), "id")).containsExactly("3", "5");
    assertThat(column(bad, "kafka_offset")).containsExactly("4");
  }

  @Test
  void truncationsCountAlsoIfTheirTablesDidNotExist() throws Exception {
    table = directory.resolve("db/{source.table}");
    String event =
        "{'op': '%s', 'after': %s, 'source': {'connector': 'postgresql', 'table': '%s', 'lsn': %d}}\n";
    ingest("a", event.formatted("c", "{'id': 1}", "a", 10), "--debezium");
    ingest("a", event.formatted("c", "{'id': 4}", "late", 12), "--debezium", "--max-tables=1");
    // The job passes this over.
    ingest("a", event.formatted("t", null, "late", 14), "--debezium");
    ingest("a", event.formatted("t", null, "slow", 16), "--debezium");
    // These stand for a slower partition, in which no truncation follows the older row.
    ingest(
        "a",
        event.formatted("c", "{'id': 5}", "slow", 15)
            + event.formatted("c", "{'id': 6}", "slow", 17),
        "--debezium",
        "--max-tables=1");
    ingest(
        "a",
        event.formatted("t", null, "empty", 20)
            + event.formatted("c", "{'id': 2}", "b", 30)
            + event.formatted("t", null, "b", 40)
            + event.formatted("c", "{'id': 3}", "b", 50),
        "--debezium",
        "--max-tables=1");

    assertThat(replay(ReplayTest::env, "--debezium")).isEqualTo(new ReplayResult(7, 0, 0));

    assertThat(column(directory.resolve("db/b"), "id")).containsExactly("3");
    assertThat(column(directory.resolve("db/late"), "id")).isEmpty();
    assertThat(column(directory.resolve("db/slow"), "id")).containsExactly("6");
    assertThat(directory.resolve("db/empty")).doesNotExist();
    assertThat(ApacheIceberg.records(bad)).isEmpty();
  }
}
