package dev.firn.internal.source;

import java.util.Map;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.table.data.RowData;

/** Reads one split at a time, and counts the rows emitted so that a restore goes on from there. */
final class TableReader
    extends SingleThreadMultiplexSourceReaderBase<
        RowData, RowData, FileSplit, TableReader.Progress> {

  /** A split being read. */
  static final class Progress {
    private final FileSplit split;
    private long position;

    Progress(FileSplit split) {
      this.split = split;
      this.position = split.position();
    }
  }

  TableReader(ReadPlan plan, SourceReaderContext context) {
    super(() -> new FileSplitReader(plan), TableReader::emit, context.getConfiguration(), context);
  }

  private static void emit(RowData row, SourceOutput<RowData> output, Progress progress) {
    output.collect(row);
    progress.position++;
  }

  @Override
  public void start() {
    requestIfIdle();
  }

  @Override
  protected void onSplitFinished(Map<String, Progress> finished) {
    requestIfIdle();
  }

  @Override
  protected Progress initializedState(FileSplit split) {
    return new Progress(split);
  }

  @Override
  protected FileSplit toSplitType(String splitId, Progress progress) {
    return new FileSplit(progress.split.file(), progress.split.spec(), progress.position);
  }

  private void requestIfIdle() {
    if (getNumberOfCurrentlyAssignedSplits() == 0) {
      context.sendSplitRequest();
    }
  }
}
