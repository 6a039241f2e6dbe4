package dev.firn.internal.sink.route;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.sink.input.Input;
import dev.firn.internal.sink.input.RowStage;
import dev.firn.internal.sink.input.TimedRows;
import dev.firn.internal.sink.plan.SinkPlan;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.graph.NonChainedOutput;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.jspecify.annotations.Nullable;

/**
 * Gathers records into a batch, and sends each writer its part as a {@link RoutedBatch}. It keeps
 * no state: the batch leaves before every barrier.
 */
public final class Router<T> extends AbstractStreamOperator<byte[]>
    implements OneInputStreamOperator<T, byte[]>, BoundedOneInput {
  private static final long serialVersionUID = 1L;

  /** More than a writer's own batch, since it is divided among them all. */
  private static final int BATCH_ROWS = 4_096;

  private static final int BATCH_BYTES = 2 << 20;

  private final Input<T> input;
  private SinkPlan plan;
  private transient @Nullable Routing routing;

  private Router(SinkPlan plan, Input<T> input) {
    this.plan = plan;
    this.input = input;
  }

  public static <T> DataStream<byte[]> route(
      DataStream<T> rows, SinkPlan plan, Input<T> input, @Nullable String uid) {
    Transformation<byte[]> router =
        rows.transform(
                "Router",
                PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                new Router<>(plan, input))
            .getTransformation();
    if (uid != null) {
      router.setUid(uid);
    }
    // Chained to the input where it can be, so that no record is serialized by itself.
    Transformation<T> source = rows.getTransformation();
    if (source instanceof PhysicalTransformation) {
      router.setParallelism(source.getParallelism(), source.isParallelismConfigured());
    } else if (plan.key().isPresent()) {
      keepOrder(source, router, plan);
    }
    return new DataStream<>(
        rows.getExecutionEnvironment(),
        new PartitionTransformation<>(router, new RoutedBatch.Delivery()));
  }

  /**
   * Between different parallelisms Flink deals rows out in turn, and one could overtake another.
   */
  private static void keepOrder(Transformation<?> source, Transformation<?> router, SinkPlan plan) {
    List<Transformation<?>> producers = forwarding(source);
    if (producers.stream().map(Transformation::getParallelism).distinct().count() > 1) {
      throw new FirnException(
          "The sink for "
              + plan.table()
              + " reads a union of streams of different parallelism, which would mix up the changes of a key. Give them one parallelism, or use keyBy after the union");
    }
    producers.forEach(
        producer ->
            router.setParallelism(producer.getParallelism(), producer.isParallelismConfigured()));
  }

  /** The operators whose rows arrive without a shuffle. */
  private static List<Transformation<?>> forwarding(Transformation<?> step) {
    if (step instanceof PartitionTransformation<?> shuffle
        && !(shuffle.getPartitioner() instanceof ForwardPartitioner)) {
      return List.of();
    }
    return step instanceof PhysicalTransformation
        ? List.of(step)
        : step.getInputs().stream().flatMap(input -> forwarding(input).stream()).toList();
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    plan = plan.forWriter(context.isRestored());
  }

  @Override
  public void open() throws Exception {
    super.open();
    routing = new Routing(countWriters());
  }

  @Override
  public void processElement(StreamRecord<T> record) throws Exception {
    RowStage<T> stage = routing().stage;
    boolean timed =
        stage.usesRecordTimestamps()
            && record.hasTimestamp()
            && record.getTimestamp() != TimestampAssigner.NO_TIMESTAMP;
    if (stage.add(record.getValue(), timed ? record.getTimestamp() : null)) {
      flush();
    }
  }

  /** A watermark must not overtake the rows before it, and waits with them. */
  @Override
  public void processWatermark(Watermark mark) throws Exception {
    routing().stage.advanceWatermark(mark.getTimestamp());
    routing().heldWatermark = mark;
    if (routing().stage.isEmpty()) {
      flush();
    }
  }

  @Override
  public void processWatermarkStatus(WatermarkStatus status) throws Exception {
    flush();
    super.processWatermarkStatus(status);
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    flush();
    routing().assigner.fade();
  }

  @Override
  public void endInput() throws Exception {
    flush();
  }

  private void flush() throws Exception {
    Routing current = routing();
    if (!current.stage.isEmpty()) {
      current.send();
    }
    if (current.heldWatermark != null) {
      super.processWatermark(current.heldWatermark);
      current.heldWatermark = null;
    }
  }

  /** From the network rather than the plan, which adaptive schedulers and autoscalers overrule. */
  private int countWriters() {
    List<NonChainedOutput> outputs =
        getContainingTask().getConfiguration().getVertexNonChainedOutputs(getUserCodeClassloader());
    int index =
        outputs.stream()
            .map(NonChainedOutput::getSourceNodeId)
            .toList()
            .indexOf(getOperatorConfig().getVertexID());
    return getContainingTask().getEnvironment().getWriter(index).getNumberOfSubpartitions();
  }

  private Routing routing() {
    return requireNonNull(routing);
  }

  /** What exists only while the operator runs. */
  private final class Routing {
    final RowStage<T> stage = new RowStage<>(plan, input, BATCH_ROWS, BATCH_BYTES);

    final TimedRows part = new TimedRows(plan.target().schema().struct());
    final Assigner assigner;
    final List<IntVector> rowsByWriter;
    @Nullable Watermark heldWatermark;

    Routing(int writers) {
      assigner = Assigner.of(plan, writers);
      rowsByWriter = Stream.generate(IntVector::new).limit(writers).toList();
    }

    void send() {
      TimedRows batch = stage.batch();
      assigner.assign(batch.rows(), rowsByWriter);
      for (int writer = 0; writer < rowsByWriter.size(); writer++) {
        IntVector rows = rowsByWriter.get(writer);
        if (rows.size() > 0) {
          part.all().appendRows(batch.all(), rows.values(), 0, rows.size());
          output.collect(new StreamRecord<>(RoutedBatch.pack(writer, part)));
          part.all().clear();
          rows.clear();
        }
      }
      stage.clear();
    }
  }
}
