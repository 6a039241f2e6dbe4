package dev.firn.internal.source;

import dev.firn.internal.vector.StructVector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.columnar.ColumnarRowData;
import org.apache.flink.table.data.columnar.vector.VectorizedColumnBatch;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Emits one split after another, while the next batch is being decoded.
 *
 * <p>Flink's {@code SourceReaderBase} is not used: it starts a thread for each file that a reader
 * has to wait for, and a race in closing those can hold up the end of a job for 30 seconds.
 */
final class TableReader implements SourceReader<RowData, FileSplit> {
  private final RowType rowType;
  private final SourceReaderContext context;
  private final Counter recordsIn;
  private final SplitDecoder decoder;

  /** The first is being read, and has got {@link #emitted} rows past its position. */
  private final Deque<FileSplit> splits = new ArrayDeque<>();

  private long emitted;
  private boolean noMoreSplits;
  private CompletableFuture<@Nullable Void> splitsChanged = new CompletableFuture<>();
  private @Nullable CompletableFuture<StructVector> decoding;
  private @Nullable Rows rows;

  TableReader(ReadPlan plan, SourceReaderContext context) {
    this.rowType = plan.rowType();
    this.context = context;
    this.recordsIn = context.metricGroup().getIOMetricGroup().getNumRecordsInCounter();
    this.decoder = new SplitDecoder(plan);
  }

  @Override
  public void start() {
    requestIfIdle();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<RowData> output) {
    if (rows != null && rows.next < rows.count) {
      emitted++;
      rows.output.collect(new ColumnarRowData(rows.columns, rows.next++));
      return InputStatus.MORE_AVAILABLE;
    }
    rows = null;
    FileSplit split = splits.peekFirst();
    if (split == null) {
      return noMoreSplits ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
    }
    if (decoding == null) {
      decoding = decoder.next(split);
    }
    if (!decoding.isDone()) {
      return InputStatus.NOTHING_AVAILABLE;
    }
    StructVector batch = decoding.join();
    if (batch.size() > 0) {
      rows =
          new Rows(
              FlinkVectors.wrap(batch, rowType),
              batch.size(),
              output.createOutputForSplit(split.splitId()));
      recordsIn.inc(batch.size());
      decoding = decoder.next(split);
    } else {
      output.releaseOutputForSplit(splits.removeFirst().splitId());
      emitted = 0;
      decoding = null;
      requestIfIdle();
    }
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public CompletableFuture<@Nullable Void> isAvailable() {
    if (rows == null && decoding != null) {
      return decoding.handle((batch, failure) -> null);
    }
    if (!splits.isEmpty() || noMoreSplits) {
      return CompletableFuture.completedFuture(null);
    }
    if (splitsChanged.isDone()) {
      splitsChanged = new CompletableFuture<>();
    }
    return splitsChanged;
  }

  @Override
  public void addSplits(List<FileSplit> added) {
    splits.addAll(added);
    splitsChanged.complete(null);
  }

  @Override
  public void notifyNoMoreSplits() {
    noMoreSplits = true;
    splitsChanged.complete(null);
  }

  /**
   * Splits are read one after another, so for watermark alignment Flink pauses the whole reader.
   */
  @Override
  public void pauseOrResumeSplits(Collection<String> toPause, Collection<String> toResume) {}

  @Override
  public List<FileSplit> snapshotState(long checkpointId) {
    List<FileSplit> state = new ArrayList<>(splits);
    if (emitted > 0) {
      FileSplit current = state.get(0);
      state.set(0, new FileSplit(current.file(), current.spec(), current.position() + emitted));
    }
    return state;
  }

  @Override
  public void close() {
    decoder.close();
  }

  private void requestIfIdle() {
    if (splits.isEmpty()) {
      context.sendSplitRequest();
    }
  }

  /** The batch being emitted. */
  private static final class Rows {
    final VectorizedColumnBatch columns;
    final int count;
    final SourceOutput<RowData> output;
    int next;

    Rows(VectorizedColumnBatch columns, int count, SourceOutput<RowData> output) {
      this.columns = columns;
      this.count = count;
      this.output = output;
    }
  }
}
