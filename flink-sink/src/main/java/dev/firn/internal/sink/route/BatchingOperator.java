package dev.firn.internal.sink.route;

import java.io.IOException;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.jspecify.annotations.Nullable;

/**
 * An operator that gathers its input into batches, and keeps no state: they leave before every
 * barrier. A watermark must not overtake the rows before it, so it waits with them.
 */
public abstract class BatchingOperator<T, B> extends AbstractStreamOperator<B>
    implements OneInputStreamOperator<T, B>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  private transient @Nullable Watermark heldWatermark;

  /** For the rows that follow. */
  protected abstract void advanceWatermark(long millis);

  protected abstract boolean hasRows();

  protected abstract void sendRows() throws IOException;

  /** Called once all that belongs before a barrier has been sent. */
  protected abstract void passBarrier(long checkpointId) throws IOException;

  /** Called once the rows before a barrier, or the last rows, have been sent. */
  protected void finishFiles() throws IOException {}

  @Override
  public final void processWatermark(Watermark mark) throws Exception {
    advanceWatermark(mark.getTimestamp());
    heldWatermark = mark;
    if (!hasRows()) {
      flush();
    }
  }

  @Override
  public final void processWatermarkStatus(WatermarkStatus status) throws Exception {
    flush();
    super.processWatermarkStatus(status);
  }

  @Override
  public final void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    flush();
    finishFiles();
    passBarrier(checkpointId);
  }

  @Override
  public final void endInput() throws Exception {
    flush();
    finishFiles();
  }

  protected final void flush() throws Exception {
    if (hasRows()) {
      sendRows();
    }
    if (heldWatermark != null) {
      super.processWatermark(heldWatermark);
      heldWatermark = null;
    }
  }
}
