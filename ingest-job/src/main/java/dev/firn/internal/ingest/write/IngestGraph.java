package dev.firn.internal.ingest.write;

import dev.firn.internal.ingest.feed.Feed;
import dev.firn.internal.ingest.message.Event;
import java.time.Duration;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** Builds the job: readers with a writer chained to each, and one committer. */
public final class IngestGraph {
  private static final Duration DEFAULT_INTERVAL = Duration.ofSeconds(10);

  private IngestGraph() {}

  /** Without an interval, that of the environment's checkpoints applies if it has one. */
  public static void addTo(
      StreamExecutionEnvironment env, Feed feed, IngestPlan plan, @Nullable Duration interval) {
    env.configure(
        new Configuration()
            .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING)
            .set(
                CheckpointingOptions.CHECKPOINTING_INTERVAL,
                interval != null
                    ? interval
                    : env.getConfiguration()
                        .getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
                        .filter(set -> !set.isZero())
                        .orElse(DEFAULT_INTERVAL))
            // A barrier must find all the reports of a flush before it, and no checkpoint hold one.
            .set(
                CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE, CheckpointingMode.EXACTLY_ONCE)
            .set(CheckpointingOptions.ENABLE_UNALIGNED, false)
            .set(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH, true)
            // A message is handed to its writer as it is.
            .set(PipelineOptions.OBJECT_REUSE, true)
            .set(PipelineOptions.OPERATOR_CHAINING, true)
            .set(PipelineOptions.GENERIC_TYPES, true));
    Transformation<Event> source = feed.read(env, plan.tables()).getTransformation();
    source.setUid("firn-ingest-source");
    SingleOutputStreamOperator<byte[]> reports =
        new DataStream<>(env, source)
            .transform(
                "Writer",
                PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                new WriteOperator(plan))
            .uid("firn-ingest-writer");
    reports
        .getTransformation()
        .setParallelism(source.getParallelism(), source.isParallelismConfigured());
    reports
        .global()
        .transform("Committer", Types.VOID, new LedgerOperator(plan, feed.isBounded()))
        .forceNonParallel()
        .uid("firn-ingest-committer");
  }
}
