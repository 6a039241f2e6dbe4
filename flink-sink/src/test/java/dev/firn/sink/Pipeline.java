package dev.firn.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.internal.flink.types.Declaration;
import dev.firn.internal.flink.types.FlinkTypes;
import dev.firn.internal.sink.TableSink;
import dev.firn.internal.sink.input.RowInput;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RunningJob;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

/**
 * A job from a {@link Topic} into a table of ids and times, partitioned by hour. It takes a
 * checkpoint only when told to. Its settings are fields, which hold for every later start.
 */
final class Pipeline {
  static final long HOUR = 3_600_000;
  static final DataType TYPE =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.BIGINT().notNull()),
          DataTypes.FIELD("ts", DataTypes.TIMESTAMP_LTZ(6)));
  static final TypeInformation<Row> ROWS = Types.ROW(Types.LONG, Types.INSTANT);

  final Path path;
  final FaultyTable table;
  final Map<String, String> options = new HashMap<>();
  final Configuration configuration = SharedCluster.checkpointing(0);
  Topic topic;
  int parallelism = 2;
  String uid = "table";
  String partitioning = "hour(ts)";
  MiniCluster cluster = SharedCluster.miniCluster();
  JobID fixedJobId;
  Sink<Row> ownSink;
  TypeInformation<Row> rows = ROWS;
  UnaryOperator<DataStream<Row>> beforeSink = stream -> stream;
  JobID jobId;

  private final Path state;

  Pipeline(Path directory, int partitions) {
    path = directory.resolve("table");
    state = directory.resolve("state");
    table = new FaultyTable(path);
    topic = new Topic(partitions);
    configuration
        .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofDays(10_000))
        .set(CheckpointingOptions.CHECKPOINTS_DIRECTORY, state.toUri().toString())
        .set(
            CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
            ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION);
  }

  static Row row(long id, long millis) {
    return Row.of(id, Instant.ofEpochMilli(millis));
  }

  static List<Long> range(long from, long to) {
    return LongStream.range(from, to).boxed().toList();
  }

  Pipeline restarts(int attempts) {
    configuration.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, attempts);
    return this;
  }

  void start() throws Exception {
    submit(SavepointRestoreSettings.none());
  }

  void restore(String savepoint) throws Exception {
    submit(SavepointRestoreSettings.forPath(savepoint, false));
  }

  void submit(SavepointRestoreSettings restore) throws Exception {
    StreamExecutionEnvironment env =
        new StreamExecutionEnvironment(configuration).setParallelism(parallelism);
    DataStreamSink<Row> sink =
        beforeSink.apply(topic.read(env, rows)).sinkTo(ownSink == null ? sink() : ownSink);
    if (uid != null) {
      sink.uid(uid);
    }
    JobGraph job = env.getStreamGraph().getJobGraph();
    jobId = fixedJobId == null ? new JobID() : fixedJobId;
    job.setJobID(jobId);
    job.setSavepointRestoreSettings(restore);
    cluster.submitJob(job).get();
  }

  /** Sends rows over the first two partitions and three hours. */
  void send(long fromId, long toId) {
    range(fromId, toId).forEach(id -> topic.send((int) (id % 2), row(id, id % 3 * HOUR)));
  }

  /** Takes a checkpoint of all that was sent, and returns its path. The commit may come later. */
  String checkpoint() throws Exception {
    awaitConsumed();
    return cluster.triggerCheckpoint(jobId).get();
  }

  /** The one that a job which has ended leaves behind. */
  String retainedCheckpoint() throws IOException {
    try (Stream<Path> files = Files.walk(state.resolve(jobId.toString()))) {
      return files.filter(file -> file.endsWith("_metadata")).findFirst().orElseThrow().toString();
    }
  }

  /** Takes a checkpoint, and returns the snapshot that it makes. */
  org.apache.iceberg.Snapshot commit() throws Exception {
    awaitConsumed();
    int before = snapshots().size();
    checkpoint();
    return await().until(this::snapshots, all -> all.size() > before).get(before);
  }

  /**
   * Flink does not announce such a savepoint, so the rows since the last checkpoint stay pending.
   */
  String savepoint() throws Exception {
    awaitConsumed();
    return cluster
        .triggerSavepoint(jobId, state.toString(), false, SavepointFormatType.CANONICAL)
        .get();
  }

  String stop(boolean drain) throws Exception {
    awaitConsumed();
    return new RunningJob(cluster, jobId).stop(state, drain);
  }

  void cancel() throws Exception {
    new RunningJob(cluster, jobId).cancel();
  }

  String failure() throws Exception {
    return new RunningJob(cluster, jobId).failure();
  }

  void awaitConsumed() throws Exception {
    await()
        .until(
            () -> {
              AccessExecutionGraph job = cluster.getExecutionGraph(jobId).get();
              assertThat(job.getState().isTerminalState())
                  .as(() -> "The job ended: " + job.getFailureInfo().getExceptionAsString())
                  .isFalse();
              return job.getState() == JobStatus.RUNNING
                  && job.getAllVertices().values().stream()
                      .allMatch(
                          tasks ->
                              tasks.getAggregateState() == ExecutionState.RUNNING
                                  && Arrays.stream(tasks.getTaskVertices())
                                      .allMatch(
                                          task ->
                                              task.getExecutionState() == ExecutionState.RUNNING))
                  && topic.isConsumed();
            });
  }

  long metric(String name) {
    return new RunningJob(cluster, jobId)
        .metric(name)
        .orElseThrow(() -> new AssertionError("There is no metric " + name));
  }

  List<Long> ids() {
    return ApacheIceberg.ids(path).stream().sorted().toList();
  }

  List<org.apache.iceberg.Snapshot> snapshots() {
    return CollectionUtil.iterableToList(inIceberg().snapshots());
  }

  org.apache.iceberg.Table inIceberg() {
    return ApacheIceberg.load(path);
  }

  /** Made as {@link FirnSink} makes it, but reaching its table through {@link #table}. */
  private Sink<Row> sink() throws IOException {
    RowType rowType = (RowType) TYPE.getLogicalType();
    Declaration declaration = new Declaration(FlinkTypes.toStruct(rowType), partitioning, Map.of());
    TableAddress address = TableAddress.of(path.toString());
    TableMetadata metadata =
        (address.find().isPresent() ? address.open() : declaration.create(address)).metadata();
    return new TableSink<>(
        new SinkOptions(options)
            .plan(table, metadata, declaration.check(metadata, Declaration.Use.WRITE)),
        new RowInput(rowType));
  }
}
