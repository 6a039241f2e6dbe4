package dev.firn.internal.sink.write;

import dev.firn.FirnException;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.flink.compat.SinkWriters;
import dev.firn.internal.flink.runtime.WriterShare;
import dev.firn.internal.sink.commit.Committable;
import dev.firn.internal.sink.input.Input;
import dev.firn.internal.sink.input.RowBatch;
import dev.firn.internal.sink.input.RowBatcher;
import dev.firn.internal.sink.plan.SinkPlan;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/**
 * The sink's writer in one subtask. It feeds records, or the routers' batches, to a {@link
 * TableWriter}, and sends the finished files on at each barrier, with those of its own router. It
 * keeps no state; it is a stateful writer only because no other kind is told checkpoint ids.
 */
public final class StreamWriter<T>
    implements StatefulSinkWriter<T, Committable>, CommittingSinkWriter<T, Committable> {
  private final RowBatcher<T> stage;
  private final RowBatch routed;
  private final WriterSubtask subtask;
  private final WriterShare share;
  private final TableWriter files;
  private final WriterMetrics metrics;
  private final List<Committable> routerFiles = new ArrayList<>();
  private BufferUsage routerUsage = BufferUsage.NONE;

  /** {@code isRouted} is false if rows are not sent through a router, whatever the plan says. */
  public StreamWriter(SinkPlan planned, Input<T> input, boolean isRouted, WriterInitContext context)
      throws IOException {
    SinkPlan plan = planned.forWriter(context.getRestoredCheckpointId().isPresent());
    plan.limits().checkFitsHeap();
    subtask = WriterSubtask.of(plan.ownerId(), context);
    stage = TableWriter.stage(plan, input);
    routed = new RowBatch(plan.target().schema().struct());
    share = WriterShare.open(SinkWriters.runtimeContext(context));
    int writers = context.getTaskInfo().getNumberOfParallelSubtasks();
    WriteResources resources =
        plan.limits().resources(share, isRouted && plan.routesByPartition() ? writers : 1);
    if (isRouted && plan.keepsHotRows(writers, writers)) {
      resources = resources.share(1, 1 - HotRowWriter.DISK_SHARE);
    }
    try {
      files =
          new TableWriter(
              plan,
              plan.table().storage(),
              subtask,
              resources.beside(() -> routerUsage.bufferedBytes()));
    } catch (RuntimeException e) {
      share.close();
      throw e;
    }
    metrics =
        new WriterMetrics(context.metricGroup(), plan.table().toString(), resources.budgetBytes());
  }

  @Override
  public void write(T element, Context context) throws IOException {
    if (element instanceof RouterOutput output) {
      write(output);
    } else if (stage(element, context)) {
      writeStaged();
    }
  }

  public void write(RouterOutput output) throws IOException {
    if (output instanceof RouterOutput.Written written) {
      routerFiles.addAll(written.files());
      routerUsage = written.usage();
      // The stage is empty, so this only frees the heap that the router has taken.
      files.write(stage.batch());
      count(written.rows());
    } else {
      ((RouterOutput.Rows) output).batch().copyTo(routed);
      writeRows(routed);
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
  public Collection<Committable> prepareCommit() throws IOException {
    long startNanos = System.nanoTime();
    List<Committable> results = new ArrayList<>(routerFiles);
    routerFiles.clear();
    results.addAll(files.flush());
    metrics.flushed(results, startNanos);
    return results;
  }

  @Override
  public List<Committable> snapshotState(long checkpointId) {
    subtask.passBarrier(checkpointId);
    return List.of();
  }

  @Override
  public void close() throws IOException {
    share.close();
    files.close();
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
    writeRows(stage.batch());
    stage.clear();
  }

  private void writeRows(RowBatch batch) throws IOException {
    files.write(batch);
    count(batch.rows().size());
  }

  private void count(int rows) {
    metrics.wrote(rows, files.usage().plus(routerUsage));
  }
}
