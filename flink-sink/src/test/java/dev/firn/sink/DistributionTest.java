package dev.firn.sink;

import static dev.firn.sink.Pipeline.HOUR;
import static dev.firn.sink.Pipeline.range;
import static dev.firn.sink.Pipeline.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.internal.data.write.DataFileNames;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which writer gets which rows, and how many files come of it. */
@ExtendWith(SharedCluster.class)
class DistributionTest {
  private static final int WRITERS = 8;

  @TempDir Path directory;
  private Pipeline job;

  @BeforeEach
  void createPipeline() {
    job = new Pipeline(directory, WRITERS);
    job.parallelism = WRITERS;
  }

  private Sink<Row> sink(String partitioning, String mode) {
    return FirnSink.forRow(FirnTable.at(job.path.toString()))
        .schema(Pipeline.TYPE)
        .partitioning(partitioning)
        .option("distribution-mode", mode)
        .build();
  }

  private List<Long> rowsByWriter() {
    return SharedCluster.metrics(job.jobId, "numRecordsSend").stream()
        .map(counter -> ((Counter) counter).getCount())
        .toList();
  }

  @ParameterizedTest
  @CsvSource({",100", "hash,100", "none,800"})
  void thinPartitionsGetOneFileEachUnlessRowsStayWhereTheyAre(String mode, int files)
      throws Exception {
    if (mode != null) {
      job.options.put("distribution-mode", mode);
    }
    job.start();
    range(0, 8_000)
        .forEach(id -> job.topic.send((int) (id % WRITERS), row(id, id / WRITERS % 100 * HOUR)));

    assertThat(job.commit().summary()).containsEntry("added-data-files", String.valueOf(files));
    assertThat(job.ids()).isEqualTo(range(0, 8_000));
  }

  @Test
  void aHotHourIsSpreadOverTheWritersAndColdHoursAreNot() throws Exception {
    Random random = new Random(1);
    job.start();
    for (long first = 0; first < 120_000; first += 40_000) {
      for (long id : range(first, first + 40_000)) {
        job.topic.send(
            (int) (id % WRITERS),
            row(id, HOUR * (random.nextInt(10) == 0 ? random.nextInt(100) : 100)));
      }
      org.apache.iceberg.Snapshot snapshot = job.commit();

      assertThat(ApacheIceberg.files(job.path))
          .filteredOn(
              file ->
                  file.dataSequenceNumber() == snapshot.sequenceNumber()
                      && file.partition().get(0, Integer.class) < 100)
          .hasSizeBetween(100, 105);
      long mean = (first + 40_000) / WRITERS;
      assertThat(rowsByWriter())
          .hasSize(WRITERS)
          .allSatisfy(rows -> assertThat(rows).isLessThan(2 * mean));
    }
    assertThat(job.ids()).isEqualTo(range(0, 120_000));
  }

  @ParameterizedTest
  @CsvSource({"adaptive,8,false", "hash,1,true"})
  void theHourThatEveryWriterWritesIsNotShuffled(String mode, int files, boolean shuffled)
      throws Exception {
    job.options.put("distribution-mode", mode);
    job.start();
    // Behind a SourceFunction, a router keeps no rows before its first barrier.
    job.checkpoint();
    range(0, 32_000).forEach(id -> job.topic.send((int) (id % WRITERS), row(id, 0)));

    assertThat(job.commit().summary())
        .containsEntry("added-data-files", String.valueOf(files))
        .containsEntry("firn.max-event-time", "0");
    assertThat(job.ids()).isEqualTo(range(0, 32_000));
    assertThat(total("numRecordsSend")).isEqualTo(32_000);
    assertThat(total("flushedDataFiles")).isEqualTo(files);
    // What the committer gets is a few kilobytes for each file.
    assertThat(total("numBytesInLocal") > 32_000 * 2 * Long.BYTES).isEqualTo(shuffled);
  }

  private long total(String counter) {
    return SharedCluster.metrics(job.jobId, counter).stream()
        .mapToLong(metric -> ((Counter) metric).getCount())
        .sum();
  }

  @Test
  void rowsThatRoutersKeepAreStoredOnceThroughACrashAndASavepoint() throws Exception {
    job.restarts(1).start();
    sendMostlyOfOneHour(0, 16_000);
    job.commit();
    // More than a batch for each router, so that all have files under way.
    sendMostlyOfOneHour(16_000, 56_000);
    job.awaitConsumed();
    job.topic.crash();
    await().until(() -> job.metric("numRestarts") == 1);
    String savepoint = job.savepoint();
    job.cancel();

    job.parallelism = 3;
    job.restore(savepoint);
    sendMostlyOfOneHour(56_000, 64_000);
    job.checkpoint();

    await().until(() -> job.ids().size() >= 64_000);
    assertThat(job.ids()).isEqualTo(range(0, 64_000));
  }

  /**
   * Orphan cleanup takes a file for abandoned once a later checkpoint than it names is committed.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestoredJobNamesItsFilesAfterTheNextCheckpoint(boolean routerHasOwnTask) throws Exception {
    job.parallelism = 2;
    job.beforeSink =
        rows -> routerHasOwnTask ? rows.map(row -> row, Pipeline.ROWS).startNewChain() : rows;
    job.start();
    job.checkpoint();
    String second = job.checkpoint();
    job.cancel();

    job.restore(second);
    for (long first = 0; first < 4_000; first += 2_000) {
      range(first, first + 2_000).forEach(id -> job.topic.send((int) (id % WRITERS), row(id, 0)));
      job.checkpoint();
    }

    await().until(() -> job.ids().size() >= 4_000);
    assertThat(job.ids()).isEqualTo(range(0, 4_000));
    assertThat(ApacheIceberg.files(job.path))
        .extracting(file -> DataFileNames.parse(file.location()).orElseThrow().checkpointId())
        .containsOnly(3L, 4L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void soDoesOneWhoseSourceGetsNoState(boolean isSourceFunction) throws Exception {
    job.parallelism = 2;
    // In a task with state, the router would be in the checkpoint, and so be told of the restore.
    job.beforeSink = rows -> rows.map(row -> row, Pipeline.ROWS).startNewChain();
    job.start();
    job.checkpoint();
    String second = job.checkpoint();
    job.cancel();

    job.beforeSink = rows -> hotRows(rows.getExecutionEnvironment(), isSourceFunction);
    if (!isSourceFunction) {
      job.configuration.set(StateRecoveryOptions.SAVEPOINT_PATH, second);
    }
    job.submit(SavepointRestoreSettings.forPath(second, true));

    await().until(() -> job.ids().size() >= 32_000);
    assertThat(ApacheIceberg.files(job.path))
        .extracting(file -> DataFileNames.parse(file.location()).orElseThrow().checkpointId())
        .containsOnly(3L);
  }

  @Test
  void behindASourceNotEvenTheFirstRowsOfANewJobAreShuffled() throws Exception {
    job.beforeSink = rows -> hotRows(rows.getExecutionEnvironment(), false);
    job.start();
    job.cluster.requestJobResult(job.jobId).get();

    assertThat(job.ids()).isEqualTo(range(0, 32_000));
    long bytes = 0;
    for (AccessExecutionVertex task :
        job.cluster.getExecutionGraph(job.jobId).get().getAllExecutionVertices()) {
      bytes += task.getCurrentExecutionAttempt().getIOMetrics().getNumBytesIn();
    }
    assertThat(bytes).isPositive().isLessThan(32_000 * 2 * Long.BYTES);
  }

  @SuppressWarnings("deprecation")
  private static DataStream<Row> hotRows(StreamExecutionEnvironment env, boolean isSourceFunction) {
    DataStream<Long> ids =
        isSourceFunction ? env.addSource(new StatelessIds()) : env.fromSequence(0, 31_999);
    return ids.map(id -> row(id, 0), Pipeline.ROWS);
  }

  @SuppressWarnings("deprecation")
  private static final class StatelessIds extends RichParallelSourceFunction<Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public void run(SourceContext<Long> output) {
      long first = 16_000L * getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
      range(first, first + 16_000).forEach(output::collect);
    }

    @Override
    public void cancel() {}
  }

  private void sendMostlyOfOneHour(long fromId, long toId) {
    for (long id : range(fromId, toId)) {
      job.topic.send((int) (id % WRITERS), row(id, id % 11 == 0 ? id % 3 * HOUR : 5 * HOUR));
    }
  }

  @ParameterizedTest
  @CsvSource({"STREAMING,3,3,3", "BATCH,3,3,3", "STREAMING,1,3,3", "STREAMING,4,2,2"})
  void aHotHourGetsAFileForEachWriterWhateverTheNumberOfRouters(
      RuntimeExecutionMode mode, int routers, int writers, int files) throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment().setRuntimeMode(mode);
    env.fromSequence(0, 29_999)
        .setParallelism(1)
        .rebalance()
        .map(id -> row(id, 0), Pipeline.ROWS)
        .setParallelism(routers)
        .sinkTo(sink("hour(ts)", "adaptive"))
        .setParallelism(writers);

    env.execute();

    assertThat(job.ids()).isEqualTo(range(0, 30_000));
    assertThat(ApacheIceberg.files(job.path)).hasSize(files);
  }

  @ParameterizedTest
  @CsvSource({
    "hour(ts),adaptive,2,true",
    "hour(ts),adaptive,1,false",
    "hour(ts),none,2,false",
    "'',adaptive,2,false",
    "'',hash,2,false",
    "void(ts),adaptive,2,false"
  })
  void rowsAreShuffledOnlyWhereThatCanHelp(
      String partitioning, String mode, int writers, boolean shuffled) {
    StreamExecutionEnvironment env =
        new StreamExecutionEnvironment(job.configuration).setParallelism(writers);
    env.fromSequence(0, 9).map(id -> row(id, 0), Pipeline.ROWS).sinkTo(sink(partitioning, mode));

    String sourceTask =
        env.getStreamGraph()
            .getJobGraph()
            .getVerticesSortedTopologicallyFromSources()
            .get(0)
            .getName();

    assertThat(sourceTask)
        .contains(shuffled ? "Router" : "Writer")
        .doesNotContain(shuffled ? "Writer" : "Router");
  }

  @ParameterizedTest
  @CsvSource({"STREAMING,1,3", "STREAMING,4,2", "BATCH,2,3", "BATCH,3,-1"})
  void routersAndWritersNeedNotBeEqualInNumber(RuntimeExecutionMode mode, int routers, int writers)
      throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment().setRuntimeMode(mode);
    env.getConfig().setParallelism(ExecutionConfig.PARALLELISM_DEFAULT);
    DataStreamSink<Row> sink =
        env.fromSequence(0, 9_999)
            .setParallelism(routers)
            .map(id -> row(id, id % 60 * HOUR), Pipeline.ROWS)
            .setParallelism(routers)
            .sinkTo(sink("hour(ts)", "adaptive"));
    if (writers > 0) {
      sink.setParallelism(writers);
    }
    env.execute();

    assertThat(job.ids()).isEqualTo(range(0, 10_000));
    assertThat(ApacheIceberg.files(job.path)).hasSize(60);
  }

  @Test
  void aReusedObjectIsCopiedBeforeItChanges() throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.getConfig().enableObjectReuse();
    Row reused = new Row(2);
    env.fromSequence(0, 9_999)
        .map(
            id -> {
              reused.setField(0, id);
              reused.setField(1, Instant.ofEpochMilli(id % 5 * HOUR));
              return reused;
            },
            Pipeline.ROWS)
        .sinkTo(sink("hour(ts)", "adaptive"));
    env.execute();

    assertThat(job.ids()).isEqualTo(range(0, 10_000));
  }
}
