package dev.firn.internal.sink.write;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.flink.compat.Chaining;
import dev.firn.internal.flink.compat.DirectShuffle;
import dev.firn.internal.flink.compat.Tasks;
import dev.firn.internal.sink.input.Input;
import dev.firn.internal.sink.input.RowBatch;
import dev.firn.internal.sink.input.RowBatcher;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.sink.route.BatchSplitter;
import dev.firn.internal.sink.route.BatchingOperator;
import java.io.IOException;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * Gathers records into a batch, and sends each writer its part. The rows of a partition that all
 * writers would share stay here, with a {@link HotRowWriter}. It keeps no state: rows and files
 * leave before every barrier.
 */
public final class Router<T> extends BatchingOperator<T, RouterOutput> {
  private static final long serialVersionUID = 1L;

  private final Input<T> input;
  private SinkPlan plan;
  private transient @Nullable Routing routing;

  /** Made for the first rows that are kept. */
  private transient @Nullable HotRowWriter hotRows;

  private Router(SinkPlan plan, Input<T> input) {
    this.plan = plan;
    this.input = input;
  }

  public static <T> DataStream<RouterOutput> route(
      DataStream<T> rows, SinkPlan plan, Input<T> input, @Nullable String uid) {
    SingleOutputStreamOperator<RouterOutput> router =
        rows.transform("Router", RouterOutput.TYPE, new Router<>(plan, input));
    if (uid != null) {
      router.uid(uid);
    }
    Chaining.allow(router);
    // Between different parallelisms Flink serializes the rows and deals them out in turn, so a
    // change of a key could overtake an earlier one.
    if ((Chaining.isOutputOfOperator(rows) || plan.key().isPresent())
        && !Chaining.matchParallelism(router, rows)) {
      throw new FirnException(
          "The sink for "
              + plan.table()
              + " reads a union of streams of different parallelism, which would mix up the changes of a key. Give them one parallelism, or use keyBy after the union");
    }
    return DirectShuffle.of(router, RouterOutput::writer);
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    boolean isSurelyNew =
        !context.isRestored() && (Tasks.isToldOfRestores(this) || !Tasks.isStreaming(this));
    plan = plan.forWriter(!isSurelyNew);
    routing =
        new Routing(
            context.getRestoredCheckpointId().orElse(0), isSurelyNew || context.isRestored());
  }

  @Override
  public void processElement(StreamRecord<T> record) throws Exception {
    RowBatcher<T> stage = routing().stage;
    boolean timed =
        stage.usesRecordTimestamps()
            && record.hasTimestamp()
            && record.getTimestamp() != TimestampAssigner.NO_TIMESTAMP;
    if (stage.add(record.getValue(), timed ? record.getTimestamp() : null)) {
      flush();
    }
  }

  @Override
  protected void advanceWatermark(long millis) {
    routing().stage.advanceWatermark(millis);
  }

  @Override
  protected boolean hasRows() {
    return !routing().stage.isEmpty();
  }

  @Override
  protected void sendRows() throws IOException {
    Routing current = routing();
    RowBatch kept =
        current.splitter.split(current.stage.batch(), batch -> send(new RouterOutput.Rows(batch)));
    if (kept.rows().size() > 0) {
      if (hotRows == null) {
        hotRows = new HotRowWriter(plan, current.subtask, getRuntimeContext(), this::send);
      }
      hotRows.write(kept);
    }
    current.stage.clear();
  }

  @Override
  protected void passBarrier(long checkpointId) {
    routing().passBarrier(checkpointId);
  }

  @Override
  protected void finishFiles() throws IOException {
    if (hotRows != null) {
      hotRows.flush();
    }
  }

  @Override
  public void close() throws Exception {
    if (hotRows != null) {
      hotRows.close();
    }
    super.close();
  }

  private BatchSplitter newSplitter(int index, boolean mayWrite) {
    int routers = getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
    int writers = DirectShuffle.countReceivers(this);
    return new BatchSplitter(
        plan, plan, index, writers, mayWrite && plan.keepsHotRows(routers, writers));
  }

  private void send(RouterOutput message) {
    output.collect(new StreamRecord<>(message));
  }

  private Routing routing() {
    return requireNonNull(routing);
  }

  /** What exists only while the operator runs. */
  private final class Routing {
    final RowBatcher<T> stage = BatchSplitter.stage(plan, input);
    final WriterSubtask subtask;
    BatchSplitter splitter;

    /**
     * Flink does not tell a task without state which checkpoint the job was restored from. Files
     * named after too early a one would look abandoned to orphan cleanup while a savepoint holds
     * them, so such a task writes none before its first barrier.
     */
    private boolean knowsCheckpoint;

    Routing(long restoredCheckpointId, boolean knowsCheckpoint) {
      int index = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
      subtask = new WriterSubtask(plan.ownerId(), index, restoredCheckpointId);
      this.knowsCheckpoint = knowsCheckpoint;
      splitter = newSplitter(index, knowsCheckpoint);
    }

    void passBarrier(long checkpointId) {
      subtask.passBarrier(checkpointId);
      if (knowsCheckpoint) {
        splitter.passBarrier();
      } else {
        knowsCheckpoint = true;
        splitter = newSplitter(subtask.index(), true);
      }
    }
  }
}
