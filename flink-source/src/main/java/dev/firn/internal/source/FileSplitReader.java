package dev.firn.internal.source;

import dev.firn.internal.data.DataFileReaders;
import dev.firn.internal.parquet.read.ParquetReader;
import dev.firn.internal.vector.StructVector;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Set;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.columnar.ColumnarRowData;
import org.apache.flink.table.data.columnar.vector.VectorizedColumnBatch;
import org.jspecify.annotations.Nullable;

/** Decodes batches on the fetcher's thread. Each has vectors of its own, so rows stay valid. */
final class FileSplitReader implements SplitReader<RowData, FileSplit> {

  private final ReadPlan plan;
  private final DataFileReaders readers;
  private final Deque<FileSplit> splits = new ArrayDeque<>();
  private @Nullable ParquetReader reader;

  FileSplitReader(ReadPlan plan) {
    this.plan = plan;
    this.readers = new DataFileReaders(plan.address().storage(), plan.projection());
  }

  @Override
  public RecordsWithSplitIds<RowData> fetch() throws IOException {
    FileSplit split = splits.getFirst();
    if (reader == null) {
      reader = readers.open(split.file(), split.spec());
      reader.skip(split.position());
    }
    StructVector batch = new StructVector(plan.projection().fields());
    if (!reader.next(batch)) {
      close();
      splits.removeFirst();
    }
    return new Rows(split.splitId(), FlinkVectors.wrap(batch, plan.rowType()), batch.size());
  }

  @Override
  public void handleSplitsChanges(SplitsChange<FileSplit> change) {
    splits.addAll(change.splits());
  }

  /**
   * Splits are read one after another, so for watermark alignment Flink pauses the whole reader.
   */
  @Override
  public void pauseOrResumeSplits(Collection<FileSplit> toPause, Collection<FileSplit> toResume) {}

  /** A fetch never waits for data, so there is nothing to wake. */
  @Override
  public void wakeUp() {}

  @Override
  public void close() throws IOException {
    if (reader != null) {
      reader.close();
      reader = null;
    }
  }

  /** One batch of one split. An empty one ends the split. */
  private static final class Rows implements RecordsWithSplitIds<RowData> {
    private final String splitId;
    private final VectorizedColumnBatch columns;
    private final int count;
    private boolean announced;
    private int next;

    Rows(String splitId, VectorizedColumnBatch columns, int count) {
      this.splitId = splitId;
      this.columns = columns;
      this.count = count;
    }

    @Override
    public @Nullable String nextSplit() {
      String id = announced || count == 0 ? null : splitId;
      announced = true;
      return id;
    }

    @Override
    public @Nullable RowData nextRecordFromSplit() {
      return next < count ? new ColumnarRowData(columns, next++) : null;
    }

    @Override
    public Set<String> finishedSplits() {
      return count == 0 ? Set.of(splitId) : Set.of();
    }
  }
}
