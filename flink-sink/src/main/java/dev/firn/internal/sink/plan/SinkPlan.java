package dev.firn.internal.sink.plan;

import dev.firn.internal.data.upsert.PrimaryKey;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.sink.plan.MissingTable.IfMissing;
import dev.firn.internal.table.load.TableLoader;
import java.io.IOException;
import java.io.Serializable;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What is fixed about a sink when its job graph is built.
 *
 * @param ownerId is in the name of every file that the sink writes
 * @param insertsReplace whether an insert deletes any row with its key
 * @param eventTimeColumnId null if event time is the timestamp that Flink keeps beside a record
 * @param missing null if the table existed. Otherwise this plan is for a draft of the table, and a
 *     task uses {@link #forWriter} or {@link #forCommitter} instead
 */
public record SinkPlan(
    TableLoader table,
    String tableUuid,
    String location,
    String ownerId,
    WriteTarget target,
    DistributionMode distribution,
    boolean insertsReplace,
    @Nullable Integer eventTimeColumnId,
    WatermarkRule watermarks,
    WriterLimits limits,
    CommitSettings commit,
    @Nullable MissingTable missing)
    implements Serializable {
  public boolean mayGainFromRouting() {
    return distribution != DistributionMode.NONE && !target.spec().isUnpartitioned();
  }

  /** Whether a router divides the partitions among the writers, rather than the keys. */
  public boolean routesByPartition() {
    return mayGainFromRouting()
        && key().map(key -> key.decidesPartition(target.spec())).orElse(true);
  }

  /**
   * Whether routers write the partition that has most of their rows, rather than shuffle it. That
   * takes as many routers as writers, or the sink's parallelism would not be the one asked for.
   */
  public boolean keepsHotRows(int routers, int writers) {
    return distribution == DistributionMode.ADAPTIVE
        && mayGainFromRouting()
        && key().isEmpty()
        && routers == writers
        && writers > 1;
  }

  public Optional<PrimaryKey> key() {
    return PrimaryKey.of(target.schema());
  }

  /**
   * The plan for a router or writer that is starting. In a job that may be restored it leaves a
   * missing table to the committer, whose state shows whether the sink is new or its table has been
   * dropped.
   */
  public SinkPlan forWriter(boolean mayBeRestored) throws IOException {
    return missing == null
        ? this
        : missing.planAgain(this, mayBeRestored ? IfMissing.WAIT : IfMissing.CREATE);
  }

  /** The plan for a committer that is starting. */
  public SinkPlan forCommitter(boolean hasState) throws IOException {
    return missing == null
        ? this
        : missing.planAgain(this, hasState ? IfMissing.REFUSE : IfMissing.CREATE);
  }

  SinkPlan awaiting(MissingTable declared) {
    return with(ownerId, declared);
  }

  public SinkPlan ownedBy(String owner) {
    return with(owner, missing);
  }

  private SinkPlan with(String owner, @Nullable MissingTable declared) {
    return new SinkPlan(
        table,
        tableUuid,
        location,
        owner,
        target,
        distribution,
        insertsReplace,
        eventTimeColumnId,
        watermarks,
        limits,
        commit,
        declared);
  }
}
