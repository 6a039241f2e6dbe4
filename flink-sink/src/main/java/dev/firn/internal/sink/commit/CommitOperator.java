package dev.firn.internal.sink.commit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.sink.plan.CommitSettings;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.sink.plan.WatermarkRule;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SinkRegistry;
import dev.firn.internal.table.retry.Backoff;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the {@link TableCommitter} at parallelism one. A checkpoint's batch is whatever arrived
 * before its barrier; the labels that Flink puts on results are unreliable at the end of input.
 *
 * <p>The watermark is sampled here rather than in the writers, since Flink has by now taken the
 * minimum over those that are not idle.
 */
public final class CommitOperator extends AbstractStreamOperator<CommittableMessage<WriteResult>>
    implements OneInputStreamOperator<
            CommittableMessage<WriteResult>, CommittableMessage<WriteResult>>,
        BoundedOneInput {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(CommitOperator.class);
  private static final ListStateDescriptor<byte[]> STATE =
      new ListStateDescriptor<>("firn-committer", BytePrimitiveArraySerializer.INSTANCE);

  private SinkPlan plan;
  private final WatermarkRule watermarks;
  private final boolean checkpointIntervalSet;
  private transient @Nullable ListState<byte[]> stored;
  private transient @Nullable CommitMetrics commitMetrics;
  private transient @Nullable TableCommitter committer;
  private transient @Nullable CommitThread commits;
  private long watermark = TableCommitter.NO_WATERMARK;
  private long lastSavepointId = -1;
  private boolean ended;
  private boolean hasLastWatermark;
  private long checkpointsSinceLastWatermark;

  public CommitOperator(SinkPlan plan, WatermarkRule watermarks, boolean checkpointIntervalSet) {
    this.plan = plan;
    this.watermarks = watermarks;
    this.checkpointIntervalSet = checkpointIntervalSet;
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    super.initializeState(context);
    CommitSettings settings = plan.commit();
    stored = context.getOperatorStateStore().getListState(STATE);
    Iterator<byte[]> restored = stored.get().iterator();
    boolean isRestored = restored.hasNext();
    plan = plan.forCommitter(isRestored);
    Table table =
        new Backoff(settings.retryPolicy(), () -> {})
            .retry("loading " + plan.table(), plan.table()::open);
    try {
      table.requireUuid(plan.tableUuid());
    } catch (FirnException e) {
      throw new SuppressRestartsException(e);
    }
    CommitterState state;
    if (isRestored) {
      state =
          SimpleVersionedSerialization.readVersionAndDeSerialize(
              CommitterState.SERIALIZER, restored.next());
    } else if (takesCheckpoints()) {
      state = CommitterState.fresh(jobRunId(), settings.branch(), table.metadata());
      warnOfOtherSinks(table.metadata());
    } else {
      state = CommitterState.fresh(new SinkId(jobRunId(), settings.branch()), plan.tableUuid());
    }
    commitMetrics = new CommitMetrics(getMetricGroup(), plan.table().toString());
    String operatorId = getOperatorID().toHexString();
    committer =
        new TableCommitter(
            table,
            settings,
            commitMetrics,
            state,
            plan.ownerId(),
            identity().map(job -> job.labelled(operatorId)).orElse(operatorId));
    commitMetrics.watchPending(() -> committer().state().pending());
    commits =
        new CommitThread(
            committer,
            table.toString(),
            settings.retryPolicy().timeoutMillis(),
            failure -> getContainingTask().handleAsyncException("A commit failed", failure));
    if (isRestored || takesCheckpoints()) {
      try {
        commits.start();
      } catch (StateMismatchException e) {
        // Every restart would restore the same state, and hide the refusal in a loop.
        throw new SuppressRestartsException(e);
      }
    }
  }

  @Override
  public void processElement(StreamRecord<CommittableMessage<WriteResult>> element) {
    if (element.getValue() instanceof CommittableWithLineage<WriteResult> result) {
      committer()
          .add(
              watermarks.isOn()
                  ? result.getCommittable()
                  : result.getCommittable().withoutLateRows());
    }
  }

  @Override
  public void processWatermark(Watermark mark) throws Exception {
    watermark = Math.max(watermark, watermarks.apply(mark.getTimestamp()));
    hasLastWatermark = mark.getTimestamp() == Long.MAX_VALUE;
    super.processWatermark(mark);
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory factory)
      throws Exception {
    if (options.getCheckpointType().isSavepoint()) {
      lastSavepointId = checkpointId;
    }
    return super.snapshotState(checkpointId, timestamp, options, factory);
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    super.snapshotState(context);
    commits().check();
    if (hasLastWatermark && !ended && ++checkpointsSinceLastWatermark == 2) {
      LOG.warn(
          "The watermark of the sink for {} stands still until the job restarts. Flink has sent its last one, as it does when one input has ended while the others are idle",
          plan.table());
    }
    long startNanos = System.nanoTime();
    CommitterState state = committer().checkpoint(context.getCheckpointId(), watermark);
    requireNonNull(stored)
        .update(
            List.of(
                SimpleVersionedSerialization.writeVersionAndSerialize(
                    CommitterState.SERIALIZER, state)));
    requireNonNull(commitMetrics).checkpointed(startNanos);
  }

  /** Flink announces a savepoint only if it stops the job, which must then wait for the commit. */
  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    commits().commitUpTo(checkpointId, ended || checkpointId == lastSavepointId);
  }

  /** With checkpoints, Flink takes a last one after this, and that commits the rest. */
  @Override
  public void endInput() throws Exception {
    ended = true;
    if (takesCheckpoints()) {
      committer().endOfInput();
    } else {
      committer().endWithoutCheckpoint(jobRunId());
      commits().commitUpTo(BatchId.END_OF_INPUT, true);
    }
  }

  @Override
  public void close() throws Exception {
    if (commits != null) {
      commits.close();
    }
    super.close();
  }

  /**
   * Flink drops unmatched state without telling anyone, so this is the only sign of a lost batch.
   */
  private void warnOfOtherSinks(TableMetadata table) {
    for (SinkRegistry.Registration other : SinkRegistry.list(table)) {
      if (!other.ownerId().equals(plan.ownerId())
          && other.sink().branch().equals(plan.commit().branch())) {
        LOG.warn(
            "This sink starts without state, and sink {} is registered for {} too. If that one is gone for good, it holds back the table's completeness and may have left rows uncommitted: 'firn describe' lists them, and 'firn retire' removes the sink",
            other.sink().name(),
            table.location());
      }
    }
  }

  /** Batch execution switches checkpoints off only after the sink has been planned. */
  private boolean takesCheckpoints() {
    return checkpointIntervalSet
        && getContainingTask().getEnvironment().getJobType() == JobType.STREAMING;
  }

  /** The same for every attempt of this operator in this job, and for nothing else. */
  private String jobRunId() {
    String job =
        identity()
            .map(JobIdentity::id)
            .orElse(plan.ownerId() + getRuntimeContext().getJobInfo().getJobId());
    return UUID.nameUUIDFromBytes((job + getOperatorID()).getBytes(UTF_8)).toString();
  }

  private Optional<JobIdentity> identity() {
    return JobIdentity.of(getContainingTask().getEnvironment().getJobConfiguration());
  }

  private TableCommitter committer() {
    return requireNonNull(committer);
  }

  private CommitThread commits() {
    return requireNonNull(commits);
  }
}
