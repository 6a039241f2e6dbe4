package dev.firn.internal.demo;

import dev.firn.compaction.CompactionJob;
import dev.firn.examples.KafkaToLake;
import dev.firn.source.FirnSource;
import dev.firn.table.FirnTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.types.Row;

/** The demo's pipeline and its follower. They run in this JVM, and report through static fields. */
final class DemoJobs {
  private static final AtomicBoolean FAIL_NEXT = new AtomicBoolean();
  private static final AtomicInteger RESTARTS = new AtomicInteger();
  private static final Tally STREAMED = new Tally();

  private final FirnTable table;
  private final List<JobClient> jobs = new ArrayList<>();
  private final List<CompletableFuture<?>> results = new ArrayList<>();

  DemoJobs(FirnTable table) {
    this.table = table;
  }

  void startPipeline(String servers, String topic) throws Exception {
    StreamExecutionEnvironment env =
        environment(
            Map.of(
                "parallelism.default",
                "2",
                "execution.checkpointing.interval",
                "1s",
                "restart-strategy.type",
                "fixed-delay",
                "restart-strategy.fixed-delay.attempts",
                "1"));
    DataStream<Row> events = KafkaToLake.read(env, servers, topic);
    KafkaToLake.write(events.map(new Saboteur(), events.getType()), table);
    watch(env.executeAsync("Kafka to lake"));
  }

  void startFollower() throws Exception {
    StreamExecutionEnvironment env = environment(Map.of("parallelism.default", "1"));
    env.fromSource(
            FirnSource.forRowData(table)
                .streaming(true)
                .monitorInterval(Duration.ofMillis(200))
                .build(),
            WatermarkStrategy.noWatermarks(),
            "Table")
        .filter(
            row -> {
              STREAMED.add(row.getLong(0));
              return false;
            })
        .sinkTo(new DiscardingSink<>());
    watch(env.executeAsync("Follow the table"));
  }

  void compact() throws Exception {
    maintain(CompactionJob.forTable(table).once(true));
  }

  /** The follower stops first: it has no consumer id, so expiry would not wait for it. */
  void expire() throws Exception {
    checkRunning();
    int follower = jobs.size() - 1;
    cancel(jobs.remove(follower), results.remove(follower));
    maintain(CompactionJob.forTable(table).once(true).retainLast(1).expireOlderThan(Duration.ZERO));
  }

  void failATask() {
    FAIL_NEXT.set(true);
  }

  int restarts() {
    return RESTARTS.get();
  }

  Tally streamed() {
    return STREAMED;
  }

  /** Throws the cause if a job has failed for good. */
  void checkRunning() {
    results.forEach(result -> result.getNow(null));
  }

  void cancel() {
    for (int i = 0; i < jobs.size(); i++) {
      cancel(jobs.get(i), results.get(i));
    }
  }

  private static void cancel(JobClient job, CompletableFuture<?> result) {
    if (!result.isDone()) {
      CompletableFuture.allOf(job.cancel(), result).exceptionally(cancelled -> null).join();
    }
  }

  private static void maintain(CompactionJob job) throws Exception {
    job.submit(environment(Map.of("parallelism.default", "2"))).getJobExecutionResult().get();
  }

  private void watch(JobClient job) {
    jobs.add(job);
    results.add(job.getJobExecutionResult());
  }

  private static StreamExecutionEnvironment environment(Map<String, String> settings) {
    Configuration configuration = EmbeddedFlink.configuration();
    settings.forEach(configuration::setString);
    return new StreamExecutionEnvironment(configuration);
  }

  /** Fails when told to, with rows written since the last checkpoint. */
  private static final class Saboteur extends RichMapFunction<Row, Row> {
    private static final long serialVersionUID = 1L;

    @Override
    public Row map(Row event) {
      RESTARTS.set(getRuntimeContext().getTaskInfo().getAttemptNumber());
      if (FAIL_NEXT.getAndSet(false)) {
        throw new IllegalStateException("Failing on purpose");
      }
      return event;
    }
  }
}
