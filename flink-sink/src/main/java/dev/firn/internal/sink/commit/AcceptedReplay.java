package dev.firn.internal.sink.commit;

import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.scan.FileListing;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The user's consent, by {@code accept-replay}, that a sink go on from state that no longer matches
 * its table.
 *
 * <p>It names the sink's last snapshot, and so holds only once: if it is left in the job's options,
 * a later mismatch is refused again. The sink then records a batch id that no other state knows,
 * which keeps every earlier run from committing.
 */
record AcceptedReplay(long afterSnapshotId) {
  BatchId batch() {
    return new BatchId("replay-after-" + afterSnapshotId, 0);
  }

  /** Whether the state and the table differ, and this consent is for that difference. */
  boolean covers(TableMetadata table, CommitterState state) {
    return SinkProgress.read(table, state.sink())
        .filter(
            progress -> {
              boolean rolledBack =
                  Rollbacks.isRolledBack(table, progress.stamp(), state.sink().branch());
              // A job that fails before its first checkpoint comes back with the same old state.
              boolean named =
                  progress.stamp().snapshotId() == afterSnapshotId
                      || (progress.batch().equals(batch()) && !rolledBack);
              return named && (rolledBack || state.countUpTo(progress.batch()) < 0);
            })
        .isPresent();
  }

  /**
   * The pending batches whose files are not in the table. A replay may repeat rows, but must never
   * add a file twice.
   */
  static List<PendingBatch> missing(Storage storage, TableMetadata table, CommitterState state)
      throws IOException {
    SinkProgress progress = SinkProgress.read(table, state.sink()).orElseThrow();
    if (!Rollbacks.isRolledBack(table, progress.stamp(), state.sink().branch())) {
      return state.pending().stream().filter(batch -> !progress.isPast(batch.id())).toList();
    }
    // The sink's progress does not say which batches a rollback removed, so look for their files.
    Set<String> unseen =
        PendingBatch.files(state.pending()).dataFiles().stream()
            .map(file -> DataFileNames.stem(file.location()))
            .collect(Collectors.toCollection(HashSet::new));
    List<Snapshot> ancestors = table.history().ancestors(state.sink().branch());
    Scan scan = new Scan(storage, table, table.schema(), Expression.Constant.TRUE);
    if (!ancestors.isEmpty() && !unseen.isEmpty()) {
      for (FileListing files :
          List.of(scan.contents(ancestors.get(ancestors.size() - 1)), scan.additions(ancestors))) {
        files.forEach(
            task -> {
              unseen.remove(DataFileNames.stem(task.file().location()));
              return !unseen.isEmpty();
            });
      }
    }
    // A batch of deletes alone must not be repeated after one that the table has kept.
    int kept = state.pending().size();
    while (kept > 0
        && PendingBatch.files(state.pending().subList(kept - 1, kept)).dataFiles().stream()
            .allMatch(file -> unseen.contains(DataFileNames.stem(file.location())))) {
      kept--;
    }
    return state.pending().subList(kept, state.pending().size());
  }
}
