package dev.firn.internal.sink.commit;

import dev.firn.internal.commit.CommitLoop;
import dev.firn.internal.commit.Operation;
import dev.firn.internal.table.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The committer's logic, apart from Flink: gathers results into batches and commits them in order.
 */
final class TableCommitter {
  private static final Logger LOG = LoggerFactory.getLogger(TableCommitter.class);

  private final Table table;
  private final String runId = UUID.randomUUID().toString();
  private final List<WriteResult> received = new ArrayList<>();
  private CommitterState state;
  private boolean ended;

  TableCommitter(Table table, CommitterState state) {
    this.table = table.requireUuid(state.tableUuid());
    this.state = state;
  }

  /**
   * Checks the state against the table, commits what a restored checkpoint left pending, and
   * records that files named for {@code owner} are this sink's to commit.
   */
  void start(String owner) throws IOException {
    commit(
        state.pending().size(), attempt -> SinkRegistry.register(attempt, state.sinkId(), owner));
  }

  void add(WriteResult result) {
    table.requireUuid(result.tableUuid());
    received.add(result);
  }

  /** Closes the batch of a checkpoint, and returns the state to keep in it. */
  CommitterState checkpoint(long checkpointId, @Nullable Long watermark) {
    closeBatch(new BatchId(runId, checkpointId), watermark);
    return state;
  }

  /** Commits every batch up to a completed checkpoint, since earlier ones may have been aborted. */
  void checkpointComplete(long checkpointId) throws IOException {
    int count =
        (int)
            state.pending().stream()
                .takeWhile(batch -> batch.id().checkpointId() <= checkpointId)
                .count();
    if (ended && received.isEmpty() && count == state.pending().size()) {
      commit(count, attempt -> SinkRegistry.retire(attempt, state.sinkId()));
    } else if (count > 0) {
      commit(count, attempt -> {});
    }
  }

  /** No more results will come. The checkpoint that commits the last ones retires the sink. */
  void endOfInput() {
    ended = true;
  }

  /**
   * Commits everything, in a job that takes no checkpoints.
   *
   * @param jobRunId is the same when the job is retried, so that it commits once
   */
  void commitWithoutCheckpoint(String jobRunId) throws IOException {
    endOfInput();
    closeBatch(new BatchId(jobRunId, BatchId.END_OF_INPUT), null);
    checkpointComplete(BatchId.END_OF_INPUT);
  }

  private void closeBatch(BatchId id, @Nullable Long watermark) {
    if (!received.isEmpty()) {
      state = state.plus(new PendingBatch(id, watermark, received));
      received.clear();
    }
  }

  private void commit(int count, Operation also) throws IOException {
    Operation batches = new BatchCommit(table.storage(), state, count, runId);
    CommitLoop.commit(
        table,
        attempt -> {
          batches.prepare(attempt);
          also.prepare(attempt);
        });
    state = state.afterCommitting(count);
    LOG.debug("Sink {} has committed {} to {}", state.sinkId(), state.lastCommitted(), table);
  }
}
