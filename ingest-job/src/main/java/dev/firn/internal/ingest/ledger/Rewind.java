package dev.firn.internal.ingest.ledger;

import dev.firn.internal.data.upsert.MirrorState;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Where a job goes on after a rollback has taken out the snapshot at which its offsets stood. */
record Rewind(IngestTables tables, History history, Offsets offsets) {
  /** Where the offsets stood at the last snapshot that main has, which may be on another fork. */
  Map<Log, Position> toReplay() {
    return byRemovedSnapshots()
        .or(
            () ->
                Optional.of(byKeptSnapshots())
                    .filter(found -> found.keySet().equals(offsets.positions().keySet())))
        .orElseThrow(
            () ->
                new Refusal(
                    "The snapshots that were rolled back have expired, and with them the"
                        + " offsets to go back to. Continue without their records with"
                        + " --accept-skip "
                        + offsets.stamp().snapshotId()
                        + ", or give the job another --name and a --start"));
  }

  /** The offsets as they are now, or those of main if it is on a fork that had read further. */
  Map<Log, Position> toSkip() {
    Map<Log, Position> positions = new HashMap<>(offsets.positions());
    byRemovedSnapshots()
        .orElseGet(this::byKeptSnapshots)
        .forEach(
            (log, kept) ->
                positions.merge(
                    log, kept, (at, other) -> other.offset() > at.offset() ? other : at));
    return positions;
  }

  /** Does to a mirror's state what {@link #toReplay} or {@link #toSkip} does to the offsets. */
  void moveMirrorState(Attempt attempt, boolean replays) throws IOException {
    if (replays) {
      MirrorState.acceptReplay(attempt);
      return;
    }
    MirrorState.acceptSkip(
        attempt,
        toSkip().entrySet().stream()
            .filter(at -> !at.getValue().equals(offsets.positions().get(at.getKey())))
            .map(at -> at.getKey().topic() + "." + at.getKey().partition())
            .toList());
  }

  /** Undoes the removed snapshots, and redoes those of another fork. Empty if one has expired. */
  private Optional<Map<Log, Position>> byRemovedSnapshots() {
    List<Snapshot> kept = history.ancestors(SnapshotRef.MAIN);
    List<Long> keptIds = kept.stream().map(Snapshot::snapshotId).toList();
    Map<Log, Position> positions = new HashMap<>(offsets.positions());
    Long id = offsets.stamp().snapshotId();
    while (id != null && !keptIds.contains(id)) {
      Snapshot removed = history.snapshot(id).orElse(null);
      if (removed == null) {
        return Optional.empty();
      }
      if (tables.isOwn(removed)) {
        // An accepted loss may have set a log back, and its earlier offsets mean nothing now.
        Offsets.starts(removed)
            .forEach(
                (log, start) -> {
                  Position at = positions.get(log);
                  if (at != null && start <= at.offset()) {
                    goTo(positions, removed, log, start);
                  }
                });
      }
      id = removed.parentId();
    }
    for (int i = (id == null ? kept.size() : keptIds.indexOf(id)) - 1; i >= 0; i--) {
      Snapshot restored = kept.get(i);
      if (tables.isOwn(restored)) {
        Offsets.ends(restored).forEach((log, end) -> goTo(positions, restored, log, end));
      }
    }
    return Optional.of(positions);
  }

  /** The end of each log's newest span in main, for those that have one since any accepted loss. */
  private Map<Log, Position> byKeptSnapshots() {
    Map<Log, Position> positions = new HashMap<>(offsets.positions());
    Set<Log> found = new HashSet<>();
    for (Snapshot snapshot : history.ancestors(SnapshotRef.MAIN)) {
      if (!tables.isOwn(snapshot)) {
        continue;
      }
      if (snapshot.summary().containsKey(StartupCheck.LOST)) {
        break;
      }
      Offsets.ends(snapshot)
          .forEach(
              (log, end) -> {
                if (!found.contains(log) && goTo(positions, snapshot, log, end)) {
                  found.add(log);
                }
              });
    }
    positions.keySet().retainAll(found);
    return positions;
  }

  /** An offset of a topic that has since been replaced says nothing about the new one. */
  private static boolean goTo(
      Map<Log, Position> positions, Snapshot snapshot, Log log, long offset) {
    Position at = positions.get(log);
    if (at == null || Offsets.isOfAnotherTopic(snapshot, log, at.identity())) {
      return false;
    }
    // A file's checksum and a partition's last record are known only for where the offsets stood.
    positions.put(log, new Position(offset, log.isFile() ? "" : at.identity()));
    return true;
  }
}
