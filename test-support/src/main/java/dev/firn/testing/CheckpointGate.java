package dev.firn.testing;

import java.io.Serializable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;

/**
 * Lets barriers through at once, so that writers flush, and then holds up or fails their
 * checkpoints.
 */
public final class CheckpointGate extends AbstractStreamOperator<Row>
    implements OneInputStreamOperator<Row, Row> {
  private static final long serialVersionUID = 1L;

  /** Is asked at the barrier. The checkpoint waits for the answer, and fails with it. */
  public interface Outcomes extends Serializable {
    Future<?> of(long checkpointId);
  }

  private final Outcomes outcomes;

  public CheckpointGate(Outcomes outcomes) {
    this.outcomes = outcomes;
  }

  @Override
  public void processElement(StreamRecord<Row> record) {
    output.collect(record);
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long id, long timestamp, CheckpointOptions options, CheckpointStreamFactory factory)
      throws Exception {
    OperatorSnapshotFutures futures = super.snapshotState(id, timestamp, options, factory);
    Future<?> outcome = outcomes.of(id);
    futures.setOperatorStateRawFuture(
        new FutureTask<>(
            () -> {
              outcome.get();
              return SnapshotResult.empty();
            }));
    return futures;
  }
}
