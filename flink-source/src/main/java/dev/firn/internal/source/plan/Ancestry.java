package dev.firn.internal.source.plan;

import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.ReadStart;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The snapshots that lead up to one, in one version of a table.
 *
 * @param ancestors newest first, as far back as they are retained
 */
public record Ancestry(TableMetadata table, List<Snapshot> ancestors) {
  Ancestry(TableMetadata table, Optional<Snapshot> newest) {
    this(table, newest.map(table.history()::ancestors).orElse(List.of()));
  }

  /** Whether the oldest ancestor is the first that there was. */
  boolean isComplete() {
    return ancestors.isEmpty() || ancestors.get(ancestors.size() - 1).isFirst();
  }

  /**
   * What there is to read from a start on, oldest first. A snapshot that has been read may have
   * expired, as long as its child has not.
   *
   * @throws PositionLostException if rows would be skipped
   */
  public List<Snapshot> snapshotsFrom(ReadStart start) {
    return find(start)
        .orElseThrow(
            () -> {
              boolean retained = table.history().snapshot(start.snapshotId()).isPresent();
              String cause =
                  start.snapshotId() == null
                      ? "its first snapshots expired before they were read"
                      : retained && isComplete()
                          ? "that snapshot is not in the history that is being read. The table has been rolled back, or it is on another branch"
                          : "that snapshot or one after it expired before it was read, or the table has been rolled back";
              return new PositionLostException(
                  "Cannot read " + table.location() + " from " + start + ": " + cause);
            });
  }

  public Optional<List<Snapshot>> find(ReadStart start) {
    Deque<Snapshot> newer = new ArrayDeque<>();
    for (Snapshot snapshot : ancestors) {
      boolean isStart = Objects.equals(snapshot.snapshotId(), start.snapshotId());
      if (!isStart || start.kind() != ReadStart.Kind.AFTER) {
        newer.addFirst(snapshot);
      }
      if (isStart) {
        return Optional.of(List.copyOf(newer));
      }
    }
    boolean reached =
        start.snapshotId() == null
            ? isComplete()
            : start.kind() == ReadStart.Kind.AFTER
                && !newer.isEmpty()
                && start.snapshotId().equals(newer.getFirst().parentId());
    return reached ? Optional.of(List.copyOf(newer)) : Optional.empty();
  }
}
