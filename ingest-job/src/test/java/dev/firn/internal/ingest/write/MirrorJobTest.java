package dev.firn.internal.ingest.write;

import static dev.firn.internal.ingest.write.Events.binlog;
import static dev.firn.internal.ingest.write.Events.event;
import static dev.firn.internal.ingest.write.Events.row;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.firn.internal.flink.options.Flags;
import dev.firn.internal.ingest.job.Ingest;
import dev.firn.internal.ingest.job.IngestFlags;
import dev.firn.internal.ingest.ledger.RecordCounts;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a mirror's reader tells its committer gets there through the whole job. */
@ExtendWith(SharedCluster.class)
class MirrorJobTest {
  @TempDir Path directory;

  @Test
  void eventsFindTheirTablesAndATruncationItsRows() throws Exception {
    Path feed = directory.resolve("feed.jsonl");
    append(
        feed,
        event('c', 10, row(1, "before")),
        "{'ts_ms':1}",
        event('t', 20, null),
        event('t', 20, null).replace("'table':'t'", "'table':'empty'"),
        event('c', 30, row(2, "after")),
        event('c', 40, row(3, "other")).replace("'table':'t'", "'table':'u'"));
    Path lake = directory.resolve("lake");

    Ingest ingest = mirror(feed, lake);

    assertThat(ApacheIceberg.records(lake.resolve("t")))
        .extracting(row -> row.get("notes"))
        .containsExactly("after");
    assertThat(ApacheIceberg.records(lake.resolve("u")))
        .extracting(row -> row.get("notes"))
        .containsExactly("other");
    assertThat(lake.resolve("empty")).doesNotExist();
    assertThat(ingest.catchUp(line -> {})).isEqualTo(new RecordCounts(6, 3, 0, 3));
  }

  /** The older row stands for one that a slower partition brings. */
  @Test
  void aTruncationThatComesBeforeItsTableOutlivesTheJob() throws Exception {
    Path feed = directory.resolve("feed.jsonl");
    Path lake = directory.resolve("lake");
    append(feed, event('t', 30, null));
    mirror(feed, lake);
    append(feed, event('c', 10, row(1, "before")), event('c', 40, row(2, "after")));

    mirror(feed, lake);

    assertThat(ApacheIceberg.records(lake.resolve("t")))
        .extracting(row -> row.get("notes"))
        .containsExactly("after");
  }

  @ParameterizedTest
  @ValueSource(strings = {"t", "{source.table}"})
  void aRollbackIsReplayedFromTheStateOfItsSnapshot(String name) throws Exception {
    Path feed = directory.resolve("feed.jsonl");
    Path lake = directory.resolve("lake");
    String target = "--table=" + lake + "/" + name;
    append(feed, binlog('c', 900, 1, row(1, "a")), binlog('c', 3, 10, row(2, "b")));
    run(feed, target);
    long kept = head(lake.resolve("t"));
    append(feed, binlog('t', 3, 20, null), binlog('c', 3, 30, row(3, "c")));
    run(feed, target);
    rollBack(lake.resolve("t"), kept);

    run(feed, target, consent("--accept-replay", feed, target));

    assertThat(ApacheIceberg.records(lake.resolve("t")))
        .extracting(row -> row.get("notes"), row -> row.get("_source_position"))
        .containsExactly(tuple("c", (900L << 36) + 3));
  }

  @Test
  void aRollbackToASkipGoesOnFromTheStateOfTheSkippedEvents() throws Exception {
    Path feed = directory.resolve("feed.jsonl");
    Path table = directory.resolve("t");
    String target = "--table=" + table;
    append(feed, binlog('c', 900, 1, row(1, "a")));
    run(feed, target);
    long kept = head(table);
    append(feed, binlog('c', 900, 5, row(2, "skipped")), binlog('c', 3, 10, row(3, "skipped")));
    run(feed, target);
    run(feed, target, "--accept-skip=" + rollBack(table, kept));
    long skip = head(table);
    append(feed, binlog('c', 3, 20, row(4, "b")));
    run(feed, target);
    List<Map<String, Object>> stored = ApacheIceberg.records(table);

    run(feed, target, "--accept-replay=" + rollBack(table, skip));

    assertThat(ApacheIceberg.records(table)).containsExactlyInAnyOrderElementsOf(stored).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"t", "{source.table}"})
  void aSkipOntoAForkThatHadReadFurtherGoesOnFromThatForksState(String name) throws Exception {
    Path feed = directory.resolve("feed.jsonl");
    Path table = directory.resolve("lake/t");
    String target = "--table=" + table.resolveSibling(name);
    append(feed, binlog('c', 900, 1, row(1, "a")));
    run(feed, target);
    long kept = head(table);
    append(feed, binlog('c', 900, 5, row(2, "b")), binlog('c', 3, 10, row(3, "c")));
    run(feed, target);
    long fork = rollBack(table, kept);
    // The job accepts the replay, and ends before it has read anything.
    submit(environment(), feed, target, consent("--accept-replay", feed, target));
    ApacheIceberg.load(table).manageSnapshots().setCurrentSnapshot(fork).commit();
    append(feed, binlog('t', 3, 20, null), binlog('c', 3, 30, row(4, "d")));

    run(feed, target, consent("--accept-skip", feed, target));

    assertThat(ApacheIceberg.records(table)).map(row -> row.get("notes")).containsExactly("d");
  }

  /** The flag with the value that the job asks for. */
  private static String consent(String flag, Path feed, String target) {
    String refusal = catchThrowable(() -> run(feed, target)).getMessage();
    return refusal.replaceAll(".*(" + flag + ") (\\d+).*", "$1=$2");
  }

  private static long head(Path table) {
    return ApacheIceberg.load(table).currentSnapshot().snapshotId();
  }

  /** Returns the snapshot that was current. */
  private static long rollBack(Path table, long snapshotId) {
    long removed = head(table);
    ApacheIceberg.load(table).manageSnapshots().rollbackTo(snapshotId).commit();
    return removed;
  }

  private static void append(Path feed, String... events) throws IOException {
    Files.write(
        feed, Stream.of(events).map(event -> event.replace('\'', '"')).toList(), CREATE, APPEND);
  }

  private static Ingest mirror(Path feed, Path lake) throws Exception {
    return run(feed, "--table=" + lake + "/{source.table}");
  }

  private static Ingest run(Path feed, String... more) throws Exception {
    StreamExecutionEnvironment env = environment();
    Ingest ingest = submit(env, feed, more);
    env.execute();
    return ingest;
  }

  private static StreamExecutionEnvironment environment() {
    return StreamExecutionEnvironment.getExecutionEnvironment(SharedCluster.checkpointing(0));
  }

  private static Ingest submit(StreamExecutionEnvironment env, Path feed, String... more)
      throws Exception {
    String[] flags =
        Stream.concat(Stream.of("--debezium", "--file=" + feed, "--parallelism=2"), Stream.of(more))
            .toArray(String[]::new);
    return Ingest.addTo(env, Flags.parse(new IngestFlags(), flags), line -> {});
  }
}
