package dev.firn.internal.ingest.write;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.ingest.ledger.Ledger;
import dev.firn.internal.sink.commit.StatelessCommitter;
import dev.firn.internal.sink.plan.WatermarkRule;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.progress.SinkRegistry;
import java.io.IOException;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * The one committer. A writer's report is true whatever becomes of its checkpoint, since no restart
 * goes by a checkpoint, so the commit starts as soon as the barrier has come.
 */
final class LedgerOperator extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<byte[], Void>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private final IngestPlan plan;
  private final boolean isBounded;
  private transient @Nullable Ledger ledger;
  private transient @Nullable StatelessCommitter committer;
  private long watermark = WatermarkRule.NONE;
  private long lastCheckpointId;
  private boolean ended;

  LedgerOperator(IngestPlan plan, boolean isBounded) {
    this.plan = plan;
    this.isBounded = isBounded;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    lastCheckpointId = context.getRestoredCheckpointId().orElse(0);
    Table main = plan.tables().open();
    SinkRegistry.Registration sink =
        new SinkRegistry.Registration(
            plan.tables().sink(), plan.sink().ownerId(), getOperatorID().toHexString());
    // Both go by one version of the table, which the ledger's start may leave behind.
    ledger = new Ledger(plan.tables(), main);
    committer =
        new StatelessCommitter(
            main,
            plan.sink(),
            sink,
            ledger,
            getMetricGroup(),
            failure -> getContainingTask().handleAsyncException("A commit failed", failure));
    ledger.start(sink.ownerId(), sink.operatorId());
    committer.start();
  }

  @Override
  public void processElement(StreamRecord<byte[]> element) throws IOException {
    Report report = Report.of(element.getValue());
    if (requireNonNull(ledger).add(report.entry())
        || !report.result().files().dataFiles().isEmpty()) {
      requireNonNull(committer).add(report.result());
    }
  }

  @Override
  public void processWatermark(Watermark mark) {
    watermark = Math.max(watermark, plan.sink().watermarks().apply(mark.getTimestamp()));
  }

  /**
   * Flink does not run a source again that a checkpoint has as finished, so where one can finish,
   * no checkpoint may complete before its commit. A job that stops should not cut one short either.
   */
  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory factory)
      throws Exception {
    if (!ended) {
      lastCheckpointId = checkpointId;
      requireNonNull(ledger).endBatch(checkpointId);
      requireNonNull(committer)
          .commit(checkpointId, watermark, isBounded || options.getCheckpointType().isSavepoint());
    }
    return super.snapshotState(checkpointId, timestamp, options, factory);
  }

  @Override
  public void endInput() throws Exception {
    ended = true;
    requireNonNull(ledger).endBatch(lastCheckpointId + 1);
    requireNonNull(committer).finish(lastCheckpointId + 1);
    ledger.finish();
  }

  @Override
  public void close() throws Exception {
    if (committer != null) {
      committer.close();
    }
    super.close();
  }
}
