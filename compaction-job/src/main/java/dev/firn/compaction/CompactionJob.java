package dev.firn.compaction;

import dev.firn.FirnException;
import dev.firn.PublicApi;
import dev.firn.internal.compaction.CommitFunction;
import dev.firn.internal.compaction.PlanFunction;
import dev.firn.internal.compaction.RewriteFunction;
import dev.firn.internal.expiry.Retention;
import dev.firn.internal.flink.Durations;
import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import dev.firn.table.FirnTable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.ParameterTool;
import org.jspecify.annotations.Nullable;

/**
 * A Flink job that packs a table's small files into large ones and expires its old snapshots. It is
 * safe beside sinks, and keeps no state: each round starts from the table.
 *
 * <pre>{@code
 * flink run firn-compaction-job-bundle.jar --table /lake/events --interval 5min
 * }</pre>
 */
@PublicApi
public final class CompactionJob {
  private static final List<String> FLAGS =
      List.of("table", "once", "interval", "retain-last", "expire-older-than");

  private final TableAddress address;
  private boolean once;
  private Duration interval = Duration.ofMinutes(1);
  private @Nullable Integer retainLast;
  private @Nullable Duration expireOlderThan;

  private CompactionJob(TableAddress address) {
    this.address = address;
  }

  public static CompactionJob forTable(FirnTable table) {
    return new CompactionJob(TableAddress.of(table.location()));
  }

  /** Whether to end after one round. By default the job runs until it is cancelled. */
  public CompactionJob once(boolean oneRound) {
    once = oneRound;
    return this;
  }

  /** The time between the starts of two rounds; by default a minute. */
  public CompactionJob interval(Duration time) {
    if (time.toMillis() < 1) {
      throw new FirnException("The interval must be at least 1 ms, not " + time.toMillis());
    }
    interval = time;
    return this;
  }

  /** Keeps this many snapshots whatever their age, overriding the table's property. */
  public CompactionJob retainLast(int snapshots) {
    if (snapshots < 1) {
      throw new FirnException("At least one snapshot must be retained, not " + snapshots);
    }
    retainLast = snapshots;
    return this;
  }

  /** Expires snapshots of this age, overriding the table's property. */
  public CompactionJob expireOlderThan(Duration age) {
    if (age.isNegative()) {
      throw new FirnException("The age at which snapshots expire must not be negative");
    }
    expireOlderThan = age;
    return this;
  }

  /** Submits the job. Files are rewritten at the environment's parallelism. */
  public JobClient submit(StreamExecutionEnvironment env) throws Exception {
    return env.executeAsync(addTo(env));
  }

  /** Builds the job, and returns its name. */
  private String addTo(StreamExecutionEnvironment env) throws IOException {
    Table table = address.open();
    table.checkWritable();
    String uuid = table.metadata().uuid();

    env.setRuntimeMode(RuntimeExecutionMode.STREAMING);
    // There is no state to save, and a barrier would have to wait for a whole rewrite.
    env.getCheckpointConfig().disableCheckpointing();
    if (!once
        && env.getConfiguration().getOptional(RestartStrategyOptions.RESTART_STRATEGY).isEmpty()) {
      env.configure(
          new Configuration().set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay"));
    }
    DataGeneratorSource<Long> rounds =
        new DataGeneratorSource<>(
            round -> round,
            once ? 1 : Long.MAX_VALUE,
            once
                ? RateLimiterStrategy.noOp()
                : RateLimiterStrategy.perSecond(1000.0 / interval.toMillis()),
            Types.LONG);
    TypeInformation<byte[]> groups = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
    env.fromSource(rounds, WatermarkStrategy.noWatermarks(), "Rounds")
        .setParallelism(1)
        .flatMap(new PlanFunction(address, uuid, once), groups)
        .name("Plan")
        .setParallelism(1)
        .rebalance()
        .map(new RewriteFunction(address, uuid), groups)
        .name("Rewrite")
        .global()
        .flatMap(
            new CommitFunction(address, uuid, new Retention(retainLast, expireOlderThan), once),
            Types.VOID)
        .name("Commit and expire")
        .setParallelism(1)
        .sinkTo(new DiscardingSink<>())
        .setParallelism(1);
    return "Compact " + address;
  }

  /**
   * Takes {@code --table}, {@code --once}, {@code --interval}, {@code --retain-last} and {@code
   * --expire-older-than}.
   */
  public static void main(String[] args) throws Exception {
    ParameterTool flags = ParameterTool.fromArgs(args);
    if (!flags.has("table") || !FLAGS.containsAll(flags.toMap().keySet())) {
      throw new FirnException(
          "Usage: --table PATH [--once] [--interval D] [--retain-last N] [--expire-older-than D]; not: "
              + String.join(" ", args));
    }
    CompactionJob job =
        forTable(FirnTable.at(flags.getRequired("table")))
            .once(flags.has("once") && !"false".equals(flags.get("once")));
    if (flags.has("interval")) {
      job.interval(Durations.parse(flags.getRequired("interval")));
    }
    if (flags.has("retain-last")) {
      job.retainLast(flags.getInt("retain-last"));
    }
    if (flags.has("expire-older-than")) {
      job.expireOlderThan(Durations.parse(flags.getRequired("expire-older-than")));
    }
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.execute(job.addTo(env));
  }
}
