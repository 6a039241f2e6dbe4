package dev.firn.internal.sink;

import dev.firn.internal.data.DataFileNames;
import dev.firn.internal.data.WriteTarget;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.sink.commit.CommitOperator;
import dev.firn.internal.sink.commit.WriteResult;
import dev.firn.internal.sink.input.Input;
import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;

/**
 * Parallel writers, then one {@link CommitOperator}.
 *
 * <p>That operator stands in the pre-commit topology, where it can own state and where Flink keeps
 * barriers aligned even if the job's checkpoints are not. Flink's own committer is left idle: it
 * has no state of its own, and would be called once for each checkpoint and subtask.
 */
public final class TableSink<T>
    implements Sink<T>,
        SupportsPreWriteTopology<T>,
        SupportsWriterState<T, WriteResult>,
        SupportsPreCommitTopology<WriteResult, WriteResult>,
        SupportsCommitter<WriteResult> {
  private static final long serialVersionUID = 1L;

  private final SinkPlan plan;
  private final Input<T> input;

  private TableSink(SinkPlan plan, Input<T> input) {
    this.plan = plan;
    this.input = input;
  }

  public static <T> TableSink<T> of(
      TableAddress address, Table table, Map<String, String> propertyOverrides, Input<T> input)
      throws IOException {
    table.checkWritable();
    TableMetadata metadata = table.metadata();
    return new TableSink<>(
        new SinkPlan(
            address,
            metadata.uuid(),
            DataFileNames.newOwnerId(),
            WriteTarget.of(metadata, propertyOverrides)),
        input);
  }

  @Override
  public DataStream<T> addPreWriteTopology(DataStream<T> rows) {
    CheckpointRules.check(rows, plan.address());
    input.checkStreamType(rows.getType());
    return rows;
  }

  @Override
  public StatefulSinkWriter<T, WriteResult> createWriter(WriterInitContext context) {
    return new TableWriter<>(
        plan, input, context.getRestoredCheckpointId().orElse(0), context.metricGroup());
  }

  @Override
  public StatefulSinkWriter<T, WriteResult> restoreWriter(
      WriterInitContext context, Collection<WriteResult> none) {
    return createWriter(context);
  }

  @Override
  public DataStream<CommittableMessage<WriteResult>> addPreCommitTopology(
      DataStream<CommittableMessage<WriteResult>> results) {
    boolean checkpointing =
        results.getExecutionEnvironment().getCheckpointConfig().isCheckpointingEnabled();
    SingleOutputStreamOperator<CommittableMessage<WriteResult>> committer =
        results
            .global()
            .transform(
                "Table committer", results.getType(), new CommitOperator(plan, checkpointing))
            .forceNonParallel();
    // Flink allows a uid here only if the sink has one, which it has given to the writers by now.
    Transformation<?> writers = results.getTransformation();
    while (writers instanceof PartitionTransformation) {
      writers = writers.getInputs().get(0);
    }
    return writers.getUid() == null ? committer : committer.uid("firn-committer");
  }

  @Override
  public Committer<WriteResult> createCommitter(CommitterInitContext context) {
    return new Committer<>() {
      @Override
      public void commit(Collection<CommitRequest<WriteResult>> none) {}

      @Override
      public void close() {}
    };
  }

  @Override
  public SimpleVersionedSerializer<WriteResult> getWriteResultSerializer() {
    return WriteResult.SERIALIZER;
  }

  @Override
  public SimpleVersionedSerializer<WriteResult> getCommittableSerializer() {
    return WriteResult.SERIALIZER;
  }

  @Override
  public SimpleVersionedSerializer<WriteResult> getWriterStateSerializer() {
    return WriteResult.SERIALIZER;
  }
}
