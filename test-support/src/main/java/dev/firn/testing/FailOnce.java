package dev.firn.testing;

import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;

/**
 * Passes records on, and fails the job once: when a checkpoint has completed with some behind it,
 * and more have passed since. Until then it holds the stream back, so that it cannot end first.
 */
public final class FailOnce<T> extends RichMapFunction<T, T>
    implements CheckpointListener, CheckpointedFunction {
  private static final long serialVersionUID = 1L;
  private static final Set<String> FAILED = ConcurrentHashMap.newKeySet();

  private final String id = UUID.randomUUID().toString();
  private final int unhinderedRecords;
  private long seen;
  private long coveringCheckpoint = Long.MAX_VALUE;
  private boolean covered;

  public FailOnce(int unhinderedRecords) {
    this.unhinderedRecords = unhinderedRecords;
  }

  public boolean hasFailed() {
    return FAILED.contains(id);
  }

  @Override
  public T map(T record) {
    if (++seen > unhinderedRecords && !hasFailed()) {
      if (covered && FAILED.add(id)) {
        throw new IllegalStateException("Failing on purpose");
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
    return record;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) {}

  @Override
  public void snapshotState(FunctionSnapshotContext context) {
    if (seen >= unhinderedRecords) {
      coveringCheckpoint = Math.min(coveringCheckpoint, context.getCheckpointId());
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    covered |= checkpointId >= coveringCheckpoint;
  }
}
