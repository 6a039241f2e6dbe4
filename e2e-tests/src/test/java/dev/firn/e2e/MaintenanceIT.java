package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.compaction.CompactionJob;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.maintenance.job.MaintenanceFlags;
import dev.firn.internal.maintenance.job.MaintenanceGraph;
import dev.firn.internal.maintenance.run.Reporter;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.sink.FirnSink;
import dev.firn.source.FirnSource;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RetainedSnapshots;
import dev.firn.testing.RunningJob;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The compaction job beside real sinks and readers. */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
class MaintenanceIT {
  private static final int ROWS = 6_000;

  private static final AtomicLong COMPACTED = new AtomicLong();
  private static final Queue<String> WARNINGS = new ConcurrentLinkedQueue<>();
  private static final AtomicBoolean FAIL_SINK = new AtomicBoolean();
  private static final AtomicBoolean FAIL_READER = new AtomicBoolean();

  @TempDir Path path;
  @TempDir Path other;

  private static RunningJob submit(StreamExecutionEnvironment env, String savepoint)
      throws Exception {
    RunningJob job = RunningJob.submit(env, savepoint);
    CommonTestUtils.waitForAllTaskRunning(job.cluster(), job.id(), true);
    return job;
  }

  private static Sink<Row> sink(Path table) {
    return FirnSink.forRow(FirnTable.at(table.toString()))
        .schema(
            DataTypes.ROW(
                DataTypes.FIELD("id", DataTypes.BIGINT()),
                DataTypes.FIELD("ts", DataTypes.TIMESTAMP_LTZ())))
        .partitioning("hour(ts)")
        // The job loses most races against so busy a sink, which piles up files during long pauses.
        .tableProperty("commit.retry.max-wait-ms", "20")
        .build();
  }

  /** Writes ids for ever, 100 to a checkpoint and 1,000 to an hour. */
  private StreamExecutionEnvironment writer(Duration checkpointInterval) {
    StreamExecutionEnvironment env =
        new StreamExecutionEnvironment(
                SharedCluster.checkpointing(10)
                    .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, checkpointInterval))
            .setParallelism(2);
    env.fromSource(
            new DataGeneratorSource<>(
                id -> Row.of(failIfTold(FAIL_SINK, id), Instant.ofEpochMilli(id * 3_600)),
                Long.MAX_VALUE,
                RateLimiterStrategy.perCheckpoint(100),
                Types.ROW(Types.LONG, Types.INSTANT)),
            WatermarkStrategy.<Row>forMonotonousTimestamps()
                .withTimestampAssigner((row, unused) -> row.<Instant>getFieldAs(1).toEpochMilli()),
            "rows")
        .uid("rows")
        .setParallelism(1)
        .sinkTo(sink(path))
        .uid("sink");
    return env;
  }

  private static long failIfTold(AtomicBoolean told, long id) {
    if (told.getAndSet(false)) {
      throw new IllegalStateException("Failing on purpose");
    }
    return id;
  }

  private CompactionJob maintenance() {
    return CompactionJob.forTable(FirnTable.at(path.toString()));
  }

  private static long rows(Path table) throws IOException {
    return TableAddress.of(table.toString())
        .open()
        .metadata()
        .history()
        .current()
        .map(snapshot -> Long.parseLong(snapshot.summary().get("total-records")))
        .orElse(0L);
  }

  private static void assertCountsFromZero(Path table, long atLeast) {
    List<Long> ids = ApacheIceberg.ids(table).stream().sorted().toList();
    assertThat(ids)
        .hasSizeGreaterThanOrEqualTo((int) atLeast)
        .isEqualTo(LongStream.range(0, ids.size()).boxed().toList());
  }

  @Test
  void theFilesOfAnOldSavepointSurviveOrphanCleanupAndAreCommittedOnce() throws Exception {
    RunningJob job = submit(writer(Duration.ofDays(10_000)), null);
    await().until(() -> job.metric("Source.*numRecordsOut").orElse(0L) >= 100);
    String savepoint =
        job.cluster()
            .triggerSavepoint(job.id(), other.toString(), false, SavepointFormatType.CANONICAL)
            .get();
    job.cancel();
    assertThat(rows(path)).isZero();
    assertThat(path.resolve("data")).isDirectoryRecursivelyContaining("glob:**.parquet");
    Path orphan =
        Files.createFile(
            path.resolve(
                "data/"
                    + DataFileNames.next(ApacheIceberg.load(path).uuid().toString(), "gone", 1)));
    RetainedSnapshots.age(path, Duration.ofDays(30));

    maintenance()
        .once(true)
        .expireOlderThan(Duration.ZERO)
        .orphansOlderThan(Duration.ZERO)
        .submit(StreamExecutionEnvironment.getExecutionEnvironment())
        .getJobExecutionResult()
        .get();
    assertThat(orphan).doesNotExist();
    RunningJob restored = submit(writer(Duration.ofMillis(100)), savepoint);
    await().until(() -> rows(path) > 200);
    restored.stop(other, false);

    assertCountsFromZero(path, 200);
    RetainedSnapshots.readInFull(path);
  }

  /** The reader copies the table into another, so that only what its checkpoints cover counts. */
  @Test
  void aSinkAReaderAndTheJobRunTogetherThroughFailovers(@TempDir Path copy) throws Exception {
    RunningJob sink = submit(writer(Duration.ofMillis(50)), null);
    await().until(() -> rows(path) > 0);
    StreamExecutionEnvironment env =
        new StreamExecutionEnvironment(SharedCluster.checkpointing(10)).setParallelism(2);
    env.fromSource(
            FirnSource.forRowData(FirnTable.at(path.toString()))
                .streaming(true)
                .monitorInterval(Duration.ofMillis(20))
                .option("consumer-id", "copy")
                .build(),
            WatermarkStrategy.noWatermarks(),
            "table")
        .map(
            row ->
                Row.of(failIfTold(FAIL_READER, row.getLong(0)), row.getTimestamp(1, 6).toInstant()),
            Types.ROW(Types.LONG, Types.INSTANT))
        .sinkTo(sink(copy));
    RunningJob reader = submit(env, null);
    await().until(() -> rows(copy) > 0);

    try (MiniCluster cluster = SharedCluster.startAnother()) {
      RunningJob first = maintain(cluster);
      await().until(() -> rows(copy) >= ROWS / 3 && COMPACTED.get() > 0);
      failSinkAndReader();
      cluster.terminateTaskManager(0).get();
      cluster.startTaskManager();
      await().until(() -> restarts(first) > 0);
      long compacted = COMPACTED.get();
      await().until(() -> rows(copy) >= ROWS / 3 * 2 && COMPACTED.get() > compacted + 1);
      assertThat(restarts(first)).isOne();

      failSinkAndReader();
      RunningJob second = maintain(cluster);
      first.cancel();
      await().until(() -> restarts(sink) >= 2 && restarts(reader) >= 2);
      long written = rows(path);
      await().until(() -> rows(copy) >= Math.max(ROWS, written + 1_000));
      assertThat(List.of(restarts(sink), restarts(reader))).containsOnly(2);
      sink.stop(other, false);
      await().until(() -> rows(copy) == rows(path));
      reader.stop(other, false);
      await()
          .until(
              () ->
                  TableAddress.of(path.toString()).open().metadata().history().snapshots().size()
                      < 10);
      assertThat(restarts(second)).isZero();
      second.cancel();
    }

    assertThat(WARNINGS).isEmpty();
    assertCountsFromZero(path, ROWS);
    assertCountsFromZero(copy, rows(path));
    assertThat(ApacheIceberg.files(path))
        .filteredOn(file -> file.recordCount() == 1_000)
        .hasSizeGreaterThanOrEqualTo(4);
    RetainedSnapshots.readInFull(path);
  }

  private RunningJob maintain(MiniCluster cluster) throws Exception {
    StreamExecutionEnvironment env = new StreamExecutionEnvironment().setParallelism(1);
    MaintenanceGraph.addTo(
        env,
        MaintenanceFlags.parse(
                "--interval", "100ms", "--expire-older-than", "0s", "--orphans-older-than", "1d")
            .settings(path.toString()),
        new Watcher());
    JobGraph job = env.getStreamGraph().getJobGraph();
    cluster.submitJob(job).get();
    return new RunningJob(cluster, job.getJobID());
  }

  private static void failSinkAndReader() {
    FAIL_SINK.set(true);
    FAIL_READER.set(true);
    await().until(() -> !FAIL_SINK.get() && !FAIL_READER.get());
  }

  private static int restarts(RunningJob job) throws Exception {
    return StreamSupport.stream(
            job.cluster().getExecutionGraph(job.id()).get().getAllExecutionVertices().spliterator(),
            false)
        .mapToInt(vertex -> vertex.getCurrentExecutionAttempt().getAttemptNumber())
        .max()
        .orElseThrow();
  }

  private record Watcher() implements Reporter {
    @Override
    public void progress(String line) {
      COMPACTED.addAndGet(line.contains("groups done") ? 1 : 0);
    }

    @Override
    public void warn(String line) {
      WARNINGS.add(line);
    }
  }
}
