package dev.firn.internal.sink.commit;

import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SinkRegistry;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.metrics.MetricGroup;

/**
 * The sink's committer for a job that keeps nothing in checkpoints, and reads again whatever its
 * table lacks. It takes over from the last run of the same sink, and need not wait for a checkpoint
 * to complete. Its {@link CommitHook} has to rule out gaps and repeats.
 */
public final class StatelessCommitter implements AutoCloseable {
  private final boolean countsLateRows;
  private final TableCommitter committer;
  private final CommitThread commits;

  public StatelessCommitter(
      Table table,
      SinkPlan plan,
      SinkRegistry.Registration sink,
      CommitHook hook,
      MetricGroup group,
      Consumer<Throwable> onFailure) {
    countsLateRows = plan.watermarks().isOn();
    BatchId last =
        SinkProgress.read(table.metadata(), sink.sink()).map(SinkProgress::batch).orElse(null);
    CommitMetrics metrics = new CommitMetrics(group, plan.table().toString());
    committer =
        new TableCommitter(
            table,
            plan.commit(),
            metrics,
            new CommitterState(sink.sink(), plan.tableUuid(), last, List.of()),
            sink.ownerId(),
            sink.operatorId(),
            hook);
    metrics.watchPending(() -> committer.state().pending());
    commits =
        new CommitThread(
            committer, table.toString(), plan.commit().retryPolicy().timeoutMillis(), onFailure);
  }

  public void start() throws Exception {
    commits.start();
  }

  public void add(WriteResult result) {
    committer.add(countsLateRows ? result : result.withoutLateRows());
  }

  /** Commits the results so far, in the background unless the caller has to know the outcome. */
  public void commit(long checkpointId, long watermark, boolean await) throws Exception {
    commits.check();
    committer.checkpoint(checkpointId, watermark);
    commits.commitUpTo(checkpointId, await);
  }

  /** Commits the last results, and retires the sink. */
  public void finish(long checkpointId) throws Exception {
    committer.endOfInput();
    commit(checkpointId, TableCommitter.NO_WATERMARK, true);
  }

  @Override
  public void close() {
    commits.close();
  }
}
