package dev.firn.internal.sink.write;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.upsert.UpsertWriter;
import dev.firn.internal.data.write.ChangeWriter;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.flink.runtime.WriterShare;
import dev.firn.internal.sink.commit.EventTimes;
import dev.firn.internal.sink.commit.WriteResult;
import dev.firn.internal.sink.input.Input;
import dev.firn.internal.sink.input.RowStage;
import dev.firn.internal.sink.input.TimedRows;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.sink.plan.WriterLimits;
import dev.firn.internal.sink.route.RoutedBatch;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/**
 * Writes one subtask's rows, and describes its finished files at each barrier. It keeps no state;
 * it is a stateful writer only because no other kind is told checkpoint ids.
 */
public final class TableWriter<T>
    implements StatefulSinkWriter<T, WriteResult>, CommittingSinkWriter<T, WriteResult> {
  /** Rows are partitioned in batches that still fit the processor's cache. */
  private static final int BATCH_ROWS = 1_024;

  private static final int BATCH_BYTES = 1 << 20;

  /** Flink holds a whole record in memory several times over on its way. */
  private static final int FILES_PER_RESULT = 500;

  private final SinkPlan plan;
  private final RowStage<T> stage;
  private final TimedRows routed;
  private final WriterShare share;
  private final ChangeWriter files;
  private final int subtask;
  private final WriterMetrics metrics;
  private EventTimeTally eventTimes = new EventTimeTally();
  private long lastCheckpointId;
  private long flushes;

  /** {@code isRouted} is false if rows are not sent through a router, whatever the plan says. */
  public TableWriter(SinkPlan planned, Input<T> input, boolean isRouted, WriterInitContext context)
      throws IOException {
    plan = planned.forWriter(context.getRestoredCheckpointId().isPresent());
    Long budgetBytes = plan.limits().budgetBytes();
    if (budgetBytes != null && budgetBytes > Runtime.getRuntime().maxMemory()) {
      throw new FirnException(
          "The sink option '"
              + WriterLimits.WRITE_BUFFER_SIZE
              + "' asks for "
              + budgetBytes
              + " bytes, and the TaskManager's whole heap has "
              + Runtime.getRuntime().maxMemory());
    }
    lastCheckpointId = context.getRestoredCheckpointId().orElse(0);
    subtask = context.getTaskInfo().getIndexOfThisSubtask();
    stage = new RowStage<>(plan, input, BATCH_ROWS, BATCH_BYTES);
    routed = new TimedRows(plan.target().schema().struct());
    share = WriterShare.open(runtimeContext(context));
    int writers = context.getTaskInfo().getNumberOfParallelSubtasks();
    WriteResources resources =
        plan.limits().resources(share, isRouted && plan.routesByPartition() ? writers : 1);
    try {
      files = openFiles(resources);
    } catch (RuntimeException e) {
      share.close();
      throw e;
    }
    metrics =
        new WriterMetrics(context.metricGroup(), plan.table().toString(), resources.budgetBytes());
  }

  /** Behind a router the elements are its batches, whatever the stream's type says. */
  @Override
  public void write(T element, Context context) throws IOException {
    if (element instanceof byte[] packed) {
      RoutedBatch.unpack(packed, routed);
      write(routed);
      routed.all().clear();
    } else if (stage(element, context)) {
      writeStaged();
    }
  }

  @Override
  public void writeWatermark(Watermark watermark) {
    stage.advanceWatermark(watermark.getTimestamp());
  }

  @Override
  public void flush(boolean endOfInput) throws IOException {
    writeStaged();
  }

  @Override
  public Collection<WriteResult> prepareCommit() throws IOException {
    long startNanos = System.nanoTime();
    List<WrittenFiles> written = files.finish();
    metrics.flushed(WrittenFiles.merge(written), startNanos);
    List<WriteResult> results = new ArrayList<>();
    for (WrittenFiles flush : written) {
      flushes++;
      for (WrittenFiles part : flush.cut(FILES_PER_RESULT)) {
        results.add(
            new WriteResult(
                plan.tableUuid(),
                plan.target().schema().schemaId(),
                plan.target().spec().specId(),
                subtask,
                flushes,
                part,
                results.isEmpty() ? eventTimes.result() : EventTimes.NONE,
                Map.of()));
      }
    }
    eventTimes = new EventTimeTally();
    return results;
  }

  @Override
  public List<WriteResult> snapshotState(long checkpointId) {
    lastCheckpointId = checkpointId;
    return List.of();
  }

  @Override
  public void close() throws IOException {
    share.close();
    files.close();
  }

  /** Flink 2.1 does not make the class public that has this. */
  private static RuntimeContext runtimeContext(WriterInitContext context) {
    try {
      Method getter =
          requireNonNull(context.getClass().getSuperclass()).getDeclaredMethod("getRuntimeContext");
      getter.setAccessible(true);
      return (RuntimeContext) getter.invoke(context);
    } catch (ReflectiveOperationException e) {
      throw new FirnException(
          "This version of Flink does not tell a sink about its TaskManager: " + e, e);
    }
  }

  private ChangeWriter openFiles(WriteResources resources) {
    Storage storage = plan.table().storage();
    Supplier<String> names =
        () -> DataFileNames.next(plan.tableUuid(), plan.ownerId(), lastCheckpointId + 1);
    return plan.key()
        .<ChangeWriter>map(key -> new UpsertWriter(storage, plan.target(), key, names, resources))
        .orElseGet(() -> new PartitionedWriter(storage, plan.target(), names, resources));
  }

  private boolean stage(T record, Context context) {
    try {
      return stage.add(record, stage.usesRecordTimestamps() ? context.timestamp() : null);
    } catch (FirnException e) {
      metrics.refused();
      throw e;
    }
  }

  private void writeStaged() throws IOException {
    write(stage.batch());
    stage.clear();
  }

  private void write(TimedRows batch) throws IOException {
    eventTimes.add(batch);
    files.write(batch.rows(), batch.changes());
    metrics.wrote(batch.rows().size(), files);
  }
}
