package dev.firn.internal.sink;

import dev.firn.internal.data.DataFileNames;
import dev.firn.internal.data.PartitionedWriter;
import dev.firn.internal.data.WriteTarget;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.sink.commit.WriteResult;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.sink.input.Input;
import dev.firn.internal.vector.StructVector;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;

/**
 * Writes one subtask's rows, and describes its finished files at each barrier. It keeps no state;
 * it is a stateful writer only because no other kind is told checkpoint ids.
 */
final class TableWriter<T>
    implements StatefulSinkWriter<T, WriteResult>, CommittingSinkWriter<T, WriteResult> {
  /** Rows are partitioned in batches that still fit the processor's cache. */
  private static final int BATCH_ROWS = 1_024;

  private static final int BATCH_BYTES = 1 << 20;
  private static final int ROWS_BETWEEN_SIZE_CHECKS = 32;

  private final SinkPlan plan;
  private final SinkWriterMetricGroup metrics;
  private final StructVector batch;
  private final Consumer<T> appender;
  private final PartitionedWriter files;
  private long lastCheckpointId;

  TableWriter(
      SinkPlan plan, Input<T> input, long restoredCheckpointId, SinkWriterMetricGroup metrics) {
    this.plan = plan;
    this.metrics = metrics;
    lastCheckpointId = restoredCheckpointId;
    StructType columns = plan.target().schema().struct();
    batch = new StructVector(columns.fields());
    appender = input.appender(CheckedColumn.root(columns, batch));
    files =
        new PartitionedWriter(
            plan.address().storage(),
            plan.target(),
            () -> DataFileNames.next(plan.ownerId(), lastCheckpointId + 1),
            PartitionedWriter.defaultBudgetBytes());
  }

  @Override
  public void write(T row, Context context) throws IOException {
    appender.accept(row);
    int rows = batch.size();
    if (rows == BATCH_ROWS
        || (rows % ROWS_BETWEEN_SIZE_CHECKS == 0 && batch.dataBytes() >= BATCH_BYTES)) {
      writeBatch();
    }
  }

  @Override
  public void flush(boolean endOfInput) throws IOException {
    writeBatch();
  }

  @Override
  public Collection<WriteResult> prepareCommit() throws IOException {
    List<DataFile> written = files.flush();
    metrics.getNumBytesSendCounter().inc(written.stream().mapToLong(DataFile::sizeBytes).sum());
    WriteTarget target = plan.target();
    return written.isEmpty()
        ? List.of()
        : List.of(
            new WriteResult(
                plan.tableUuid(),
                target.schema().schemaId(),
                target.spec().specId(),
                lastCheckpointId + 1,
                written,
                Map.of()));
  }

  @Override
  public List<WriteResult> snapshotState(long checkpointId) {
    lastCheckpointId = checkpointId;
    return List.of();
  }

  @Override
  public void close() throws IOException {
    files.close();
  }

  private void writeBatch() throws IOException {
    files.write(batch);
    metrics.getNumRecordsSendCounter().inc(batch.size());
    batch.clear();
  }
}
