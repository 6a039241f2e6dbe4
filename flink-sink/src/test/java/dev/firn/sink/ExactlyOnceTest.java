package dev.firn.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.FirnException;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.storage.Locations;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.FailOnce;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.Topic;
import dev.firn.testing.Warnings;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sink in whole jobs, judged by Apache Iceberg. */
@ExtendWith(SharedCluster.class)
class ExactlyOnceTest {
  private static final DataType TYPE =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.BIGINT().notNull()),
          DataTypes.FIELD("ts", DataTypes.TIMESTAMP_LTZ(6)));

  @TempDir Path path;
  @TempDir Path savepoints;

  private static List<Long> range(long count) {
    return LongStream.range(0, count).boxed().toList();
  }

  /** The rows of any stretch are spread over three hours. */
  private DataStreamSink<Row> write(DataStream<Long> ids) {
    return ids.map(
            id -> Row.of(id, Instant.ofEpochSecond(id % 3 * 3_600)),
            Types.ROW(Types.LONG, Types.INSTANT))
        .sinkTo(
            FirnSink.forRow(FirnTable.at(path.toString()))
                .schema(TYPE)
                .partitioning("hour(ts)")
                .build());
  }

  private static DataStream<Long> paced(
      StreamExecutionEnvironment env, long count, int perCheckpoint) {
    return env.fromSource(
            new DataGeneratorSource<>(
                id -> id, count, RateLimiterStrategy.perCheckpoint(perCheckpoint), Types.LONG),
            WatermarkStrategy.noWatermarks(),
            "ids")
        .uid("ids")
        .setParallelism(1)
        .rebalance();
  }

  private List<Snapshot> snapshots() {
    List<Snapshot> snapshots = new ArrayList<>();
    ApacheIceberg.load(path).snapshots().forEach(snapshots::add);
    return snapshots;
  }

  @Test
  void eachCheckpointIsOneSnapshotAndTheLastRowsAreCommittedToo() throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(SharedCluster.checkpointing(0));
    write(paced(env, 1_005, 200));
    env.execute();

    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrderElementsOf(range(1_005));
    assertThat(snapshots())
        .hasSizeGreaterThan(2)
        .extracting(snapshot -> Long.parseLong(snapshot.summary().get("firn.checkpoint-id")))
        .doesNotHaveDuplicates()
        .isSorted();
    assertThat(snapshots())
        .as("one file for each of three hours")
        .anyMatch(snapshot -> snapshot.summary().get("added-data-files").equals("3"));
  }

  @ParameterizedTest
  @CsvSource({"STREAMING,false", "BATCH,false", "BATCH,true"})
  void jobsWithoutCheckpointsCommitAtTheEnd(RuntimeExecutionMode mode, boolean intervalSet)
      throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            intervalSet ? SharedCluster.checkpointing(0) : new Configuration());
    env.setRuntimeMode(mode);
    write(env.fromSequence(0, 1_004));
    env.execute();

    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrderElementsOf(range(1_005));
    assertThat(snapshots()).hasSize(1);
  }

  @Test
  void oneSinkObjectCanBeUsedTwiceInAJobAndAgainInTheNext() throws Exception {
    Sink<Row> sink = FirnSink.forRow(FirnTable.at(path.toString())).schema(TYPE).build();
    for (long first : List.of(0L, 20L)) {
      StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
      for (long start : List.of(first, first + 10)) {
        env.fromSequence(start, start + 9)
            .map(id -> Row.of(id, null), Types.ROW(Types.LONG, Types.INSTANT))
            .sinkTo(sink);
      }
      env.execute();
    }
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrderElementsOf(range(40));
  }

  @ParameterizedTest
  @CsvSource({"false,false,1", "false,true,3", "true,false,1", "true,true,1"})
  void aFailoverLosesAndDuplicatesNothing(
      boolean unaligned, boolean objectReuse, int concurrentCheckpoints) throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            SharedCluster.checkpointing(1)
                .set(CheckpointingOptions.ENABLE_UNALIGNED, unaligned)
                .set(PipelineOptions.OBJECT_REUSE, objectReuse)
                .set(CheckpointingOptions.MAX_CONCURRENT_CHECKPOINTS, concurrentCheckpoints));
    FailOnce<Long> failure = new FailOnce<>(500);
    write(env.fromSequence(0, 49_999).map(failure, Types.LONG).rebalance());
    env.execute();

    assertThat(failure.hasFailed()).isTrue();
    assertThat(ApacheIceberg.ids(path).stream().sorted().toList()).isEqualTo(range(50_000));
  }

  @Test
  void aSavepointIsRestoredByUidIntoAChangedJobButNotTwice() throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(SharedCluster.checkpointing(0));
    write(paced(env, 2_000, 10)).uid("table");
    JobClient job = env.executeAsync();
    await().until(() -> !snapshots().isEmpty());
    String savepoint =
        job.stopWithSavepoint(false, savepoints.toString(), SavepointFormatType.CANONICAL).get();

    Configuration restore =
        SharedCluster.checkpointing(0).set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint);
    env = StreamExecutionEnvironment.getExecutionEnvironment(restore).setParallelism(3);
    write(paced(env, 2_000, 1_000).filter(id -> true)).uid("table");
    env.execute();
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrderElementsOf(range(2_000));
    assertThat(snapshots())
        .extracting(snapshot -> snapshot.summary().get("firn.sink-id"))
        .containsOnly(snapshots().get(0).summary().get("firn.sink-id"));

    StreamExecutionEnvironment again = StreamExecutionEnvironment.getExecutionEnvironment(restore);
    write(paced(again, 2_000, 1_000)).uid("table");
    assertThatThrownBy(again::execute).hasStackTraceContaining("The state is older than the table");
    assertThat(ApacheIceberg.ids(path)).hasSize(2_000);
  }

  @Test
  void filesNameTheirRegisteredOwnerAndCheckpointAndSnapshotsTheWatermark() throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(SharedCluster.checkpointing(0));
    write(
        paced(env, 600, 100)
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<Long>forGenerator(context -> new EveryRecord())
                    .withTimestampAssigner((id, none) -> id)));
    env.execute();

    Table table = ApacheIceberg.load(path);
    String owner =
        TableAddress.of(path + "/metadata/v2.metadata.json")
            .open()
            .metadata()
            .properties()
            .asMap()
            .keySet()
            .stream()
            .filter(key -> key.startsWith("firn.owner."))
            .findFirst()
            .orElseThrow()
            .split("\\.", -1)[2];
    long rows = 0;
    for (Snapshot snapshot : snapshots()) {
      rows += Long.parseLong(snapshot.summary().get("added-records"));
      // Until both writers have had a row there is no watermark.
      assertThat(Long.parseLong(snapshot.summary().getOrDefault("firn.watermark", "-1")))
          .as("the slower writer's last id")
          .isBetween(rows - 2, rows - 1);
    }
    for (DataFile file : ApacheIceberg.files(path)) {
      String[] name = Locations.fileName(file.location()).split("-", -1);
      Snapshot added = snapshots().get((int) (file.dataSequenceNumber() - 1));
      assertThat(name[2]).isEqualTo(owner);
      assertThat(Long.parseLong(name[3]))
          .isLessThanOrEqualTo(Long.parseLong(added.summary().get("firn.checkpoint-id")))
          .isGreaterThan(
              added.parentId() == null
                  ? 0
                  : Long.parseLong(
                      table.snapshot(added.parentId()).summary().get("firn.checkpoint-id")));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "execution.checkpointing.mode,AT_LEAST_ONCE",
    "execution.checkpointing.checkpoints-after-tasks-finish.enabled,false"
  })
  void settingsThatWouldBreakTheGuaranteeAreRefused(String key, String value) {
    Configuration configuration = SharedCluster.checkpointing(0);
    configuration.setString(key, value);
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(configuration);
    write(env.fromSequence(0, 1));
    assertThatThrownBy(env::execute)
        .isInstanceOf(FirnException.class)
        .hasMessageContaining(key.replace(".enabled", ""));
  }

  @Test
  void anUnboundedSourceWithoutCheckpointsIsRefusedAtOnce() {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    write(env.fromSource(new Endless(), WatermarkStrategy.noWatermarks(), "endless"));

    assertThatThrownBy(env::execute)
        .isInstanceOf(FirnException.class)
        .hasMessageContaining("Set 'execution.checkpointing.interval'");
  }

  @Test
  void aLegacySourceWithoutCheckpointsGetsAWarningAndCommitsAtItsEnd() throws Exception {
    Topic topic = new Topic(1);
    topic.send(0, Row.of(7L));
    topic.end();
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    write(topic.read(env, Types.ROW(Types.LONG)).map(row -> row.getFieldAs(0), Types.LONG));

    try (Warnings warnings = new Warnings()) {
      env.execute();
      assertThat(warnings.text())
          .contains("commits only when its input ends", "execution.checkpointing.interval");
    }
    assertThat(ApacheIceberg.ids(path)).containsExactly(7L);
  }

  private static final class Endless extends NumberSequenceSource {
    private static final long serialVersionUID = 1L;

    Endless() {
      super(0, Long.MAX_VALUE - 1);
    }

    @Override
    public Boundedness getBoundedness() {
      return Boundedness.CONTINUOUS_UNBOUNDED;
    }
  }

  private static final class EveryRecord implements WatermarkGenerator<Long> {
    @Override
    public void onEvent(Long id, long timestamp, WatermarkOutput output) {
      output.emitWatermark(new Watermark(timestamp));
    }

    @Override
    public void onPeriodicEmit(WatermarkOutput output) {}
  }
}
