package dev.firn.internal.sink.commit;

import dev.firn.FirnException;
import dev.firn.internal.sink.plan.CommitSettings;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SinkRegistry;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.util.Optional;

/**
 * Works out how much of a sink's state one version of its table already holds.
 *
 * <p>The table's {@link SinkProgress} must name a batch that the state knows: either the last one
 * committed, or a pending one whose commit went unconfirmed. Anything else means that state and
 * table have diverged. This is the only guard against duplicates, so it runs on the base of every
 * attempt.
 */
final class ProgressCheck {
  private static final String START_ANEW =
      "To start the sink without state, give it another uid and allow non-restored" + " state";

  private ProgressCheck() {}

  /**
   * How many of the pending batches are in the table.
   *
   * @throws StateMismatchException if state and table have diverged
   */
  static int countCommitted(TableMetadata table, CommitterState state) {
    Optional<SinkProgress> found = SinkProgress.read(table, state.sink());
    if (found.isEmpty()) {
      if (state.lastCommitted() != null) {
        throw forgotten(table, state);
      }
      return 0;
    }
    SinkProgress progress = found.get();
    long snapshotId = progress.stamp().snapshotId();
    String accept =
        "set the sink option '" + CommitSettings.ACCEPT_REPLAY + "' = '" + snapshotId + "'";
    if (Rollbacks.isRolledBack(table, progress.stamp(), state.sink().branch())) {
      throw new StateMismatchException(
          table,
          "its branch '"
              + state.sink().branch()
              + "' has been rolled back past snapshot "
              + snapshotId
              + ", which this sink committed",
          "Undo the rollback, or "
              + accept
              + " to continue from this state. Rows that the rollback removed come back"
              + " only if the state has them pending, or the sources replay them");
    }
    int committed = state.countUpTo(progress.batch());
    if (committed < 0) {
      throw new StateMismatchException(
          table,
          "another run of this sink has committed checkpoint "
              + progress.batch().checkpointId()
              + ", which this run's state does not know. The state is older than the table, or two jobs were restored from it",
          "Restore the newest checkpoint or savepoint, or "
              + accept
              + " to continue from this state, which duplicates any rows that the sources"
              + " replay");
    }
    return committed;
  }

  /**
   * Older Nessie servers let a table's first snapshot replace another that raced it. A running sink
   * would notice at its next commit that its snapshot is gone. One that has ended cannot, so the
   * sink that replaced it fails instead.
   */
  static void checkNoneReplaced(TableMetadata base, TableMetadata after, SinkId own) {
    String branch = own.branch();
    if (base.history().head(branch).isPresent()) {
      return;
    }
    for (SinkId other : SinkProgress.sinks(after)) {
      SnapshotStamp stamp = SinkProgress.read(after, other).orElseThrow().stamp();
      if (other.branch().equals(branch)
          && !other.equals(own)
          && SinkProgress.read(base, other).isEmpty()
          && !SinkRegistry.contains(after, other)
          && !followsOwnSnapshot(stamp, base, after)
          && Rollbacks.isRolledBack(after, stamp, branch)) {
        throw new FirnException(
            "This job's rows are in "
                + after.location()
                + ", but they have replaced those that sink "
                + other.name()
                + " committed at the same moment, since the catalog does not guard a table's first snapshot. Run that sink's job again");
      }
    }
  }

  /**
   * Such a snapshot can only have been taken out by a rollback. Nessie keeps only the current
   * snapshot, so it has nothing to roll back to.
   */
  private static boolean followsOwnSnapshot(
      SnapshotStamp stamp, TableMetadata base, TableMetadata after) {
    return stamp.sequenceNumber() > base.history().nextSequenceNumber()
        && stamp.sequenceNumber() <= after.history().lastSequenceNumber()
        && !after.properties().isFromNessie();
  }

  /** Refuses restored state that belongs to another table or branch, or that cannot be checked. */
  static void checkRestored(TableMetadata table, CommitterState state, String branch) {
    if (!table.uuid().equalsIgnoreCase(state.tableUuid())) {
      throw new StateMismatchException(
          table,
          "the table that the state belongs to has been replaced by another: its UUID was "
              + state.tableUuid()
              + " and is now "
              + table.uuid(),
          START_ANEW);
    }
    if (!branch.equals(state.sink().branch())) {
      throw new StateMismatchException(
          table,
          "the state belongs to branch '" + state.sink().branch() + "', not to '" + branch + "'",
          START_ANEW);
    }
    // Without either record, nothing shows that even a first batch is not in the table already.
    if (!state.pending().isEmpty()
        && !SinkRegistry.contains(table, state.sink())
        && SinkProgress.read(table, state.sink()).isEmpty()) {
      throw forgotten(table, state);
    }
  }

  private static StateMismatchException forgotten(TableMetadata table, CommitterState state) {
    return new StateMismatchException(
        table,
        "its property '"
            + SinkProgress.key(state.sink())
            + "', which says what this sink has committed, is missing. It was removed, or the sink was retired",
        START_ANEW);
  }
}
