package dev.firn.internal.table.catalog.rest;

import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.Requirement;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Branches and tags that were made just before an expiry removed their snapshots. The protocol
 * cannot require that no ref is new, and a server drops such a ref without a word. No file has been
 * deleted by then, so the snapshot can be added again.
 *
 * @param before the history to which the server applied the expiry
 */
record LostRefs(History before, Map<String, SnapshotRef> refs) {
  static LostRefs of(History before, Commit expiry, History after) {
    Map<String, SnapshotRef> lost = new TreeMap<>(before.refs());
    lost.keySet().removeAll(after.refs().keySet());
    for (Update update : expiry.updates()) {
      if (update instanceof Update.RemoveRef removed) {
        lost.remove(removed.name());
      }
    }
    return new LostRefs(before, lost);
  }

  /** Brings back those whose names are still free. */
  Commit restoreIn(TableMetadata table) {
    List<Requirement> requirements =
        new ArrayList<>(List.of(new Requirement.TableUuid(table.uuid())));
    List<Update> updates = new ArrayList<>();
    Set<Long> present = new HashSet<>(table.history().snapshots().keySet());
    long sequenceNumber = table.history().lastSequenceNumber();
    for (Map.Entry<String, SnapshotRef> ref : refs.entrySet()) {
      if (!table.history().refs().containsKey(ref.getKey())) {
        Snapshot snapshot = before.head(ref.getKey()).orElseThrow();
        if (present.add(snapshot.snapshotId())) {
          updates.add(new Update.AddSnapshot(renewed(snapshot, ++sequenceNumber, table)));
        }
        requirements.add(new Requirement.RefSnapshotId(ref.getKey(), null));
        updates.add(new Update.SetRef(ref.getKey(), ref.getValue()));
      }
    }
    return new Commit(requirements, updates);
  }

  /** A server takes only a snapshot that looks new. Its manifests keep their own numbers. */
  private static Snapshot renewed(Snapshot snapshot, long sequenceNumber, TableMetadata table) {
    Long nextRowId = table.history().nextRowId();
    return new Snapshot(
        snapshot.snapshotId(),
        snapshot.parentId(),
        sequenceNumber,
        table.nextTimestampMillis(),
        snapshot.manifestList(),
        snapshot.manifests(),
        snapshot.summary(),
        snapshot.schemaId(),
        nextRowId == null ? null : new Snapshot.RowIds(nextRowId, 0));
  }
}
