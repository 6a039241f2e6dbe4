package dev.firn.internal.sink.commit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.internal.sink.SinkPlan;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@link TableCommitter} at parallelism one. A checkpoint's batch is whatever arrived
 * before its barrier; the labels that Flink puts on results are unreliable at the end of input.
 */
public final class CommitOperator extends AbstractStreamOperator<CommittableMessage<WriteResult>>
    implements OneInputStreamOperator<
            CommittableMessage<WriteResult>, CommittableMessage<WriteResult>>,
        BoundedOneInput {
  private static final long serialVersionUID = 1L;
  private static final ListStateDescriptor<byte[]> STATE =
      new ListStateDescriptor<>("firn-committer", BytePrimitiveArraySerializer.INSTANCE);

  private final SinkPlan plan;
  private final boolean checkpointIntervalSet;
  private transient @Nullable ListState<byte[]> stored;
  private transient @Nullable TableCommitter committer;
  private transient @Nullable Long watermark;

  public CommitOperator(SinkPlan plan, boolean checkpointIntervalSet) {
    this.plan = plan;
    this.checkpointIntervalSet = checkpointIntervalSet;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    stored = context.getOperatorStateStore().getListState(STATE);
    Iterator<byte[]> restored = stored.get().iterator();
    boolean isRestored = restored.hasNext();
    CommitterState state =
        isRestored
            ? SimpleVersionedSerialization.readVersionAndDeSerialize(
                CommitterState.SERIALIZER, restored.next())
            : CommitterState.fresh(
                takesCheckpoints() ? UUID.randomUUID().toString() : jobRunId(), plan.tableUuid());
    committer = new TableCommitter(plan.address().open().requireUuid(plan.tableUuid()), state);
    if (isRestored || takesCheckpoints()) {
      // One sink object can be used twice in a job, so the owner id alone is not unique.
      committer.start(plan.ownerId() + "." + getOperatorID().toHexString());
    }
  }

  @Override
  public void processElement(StreamRecord<CommittableMessage<WriteResult>> element) {
    if (element.getValue() instanceof CommittableWithLineage<WriteResult> result) {
      committer().add(result.getCommittable());
    }
  }

  /** The watermark at the end of input says nothing about event time, and is never recorded. */
  @Override
  public void processWatermark(Watermark mark) throws Exception {
    if (mark.getTimestamp() != Long.MAX_VALUE && mark.getTimestamp() != Long.MIN_VALUE) {
      watermark = mark.getTimestamp();
    }
    super.processWatermark(mark);
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    super.snapshotState(context);
    CommitterState state = committer().checkpoint(context.getCheckpointId(), watermark);
    requireNonNull(stored)
        .update(
            List.of(
                SimpleVersionedSerialization.writeVersionAndSerialize(
                    CommitterState.SERIALIZER, state)));
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    committer().checkpointComplete(checkpointId);
  }

  /** With checkpoints, Flink takes a last one after this, and that commits the rest. */
  @Override
  public void endInput() throws IOException {
    if (takesCheckpoints()) {
      committer().endOfInput();
    } else {
      committer().commitWithoutCheckpoint(jobRunId());
    }
  }

  /** Batch execution switches checkpoints off only after the sink has been planned. */
  private boolean takesCheckpoints() {
    return checkpointIntervalSet
        && getContainingTask().getEnvironment().getJobType() == JobType.STREAMING;
  }

  /** The same for every attempt of this operator in this job, and for nothing else. */
  private String jobRunId() {
    String name = plan.ownerId() + getRuntimeContext().getJobInfo().getJobId() + getOperatorID();
    return UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
  }

  private TableCommitter committer() {
    return requireNonNull(committer);
  }
}
