package dev.firn.internal.ingest.replay;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The rows that a replay has taken on: those that one snapshot of the quarantine has for one table,
 * from some topics. A tag keeps that snapshot, so the rows are a log whose offsets hold for anyone
 * who goes on with it. A table has one claim at most, and every replay first finishes that one.
 *
 * @param id tells this claim from later ones
 */
record ReplayClaim(String tableUuid, String id, long snapshotId, String target, Set<String> topics)
    implements Serializable {
  private static final String PREFIX = "firn.ingest.replay.";

  static Optional<ReplayClaim> read(TableMetadata quarantine, String tableUuid) {
    return quarantine
        .properties()
        .get(PREFIX + tableUuid)
        .map(text -> fromJson(tableUuid, Json.parse(text)));
  }

  static ReplayClaim fromJson(String tableUuid, JsonNode node) {
    return new ReplayClaim(
        tableUuid,
        Json.text(node, "id"),
        Json.longValue(node, "snapshot-id"),
        Json.text(node, "target"),
        Set.copyOf(Json.list(node, "topics", JsonNode::asText)));
  }

  ObjectNode toJson() {
    ObjectNode node =
        Json.object().put("id", id).put("snapshot-id", snapshotId).put("target", target);
    new TreeSet<>(topics).forEach(node.putArray("topics")::add);
    return node;
  }

  /** The tables whose replay is under way, or was interrupted. */
  static Set<String> targets(TableMetadata quarantine) {
    return quarantine.properties().startingWith(PREFIX).values().stream()
        .map(text -> Json.text(Json.parse(text), "target"))
        .collect(Collectors.toSet());
  }

  /** Returns the table's claim, which may be that of a replay that was faster. */
  static Optional<ReplayClaim> take(
      Table quarantine, String tableUuid, String target, Set<String> topics) throws IOException {
    String key = PREFIX + tableUuid;
    TableMetadata after =
        CommitLoop.commit(
            quarantine,
            attempt -> {
              if (read(attempt.base(), tableUuid).isEmpty()) {
                long head = RowRemoval.keepRowsInHistory(attempt).snapshotId();
                ObjectNode node =
                    new ReplayClaim(tableUuid, UUID.randomUUID().toString(), head, target, topics)
                        .toJson();
                attempt.requireUnmoved(SnapshotRef.MAIN);
                attempt.requireUnmoved(key);
                attempt.add(
                    new Update.SetRef(
                        key, new SnapshotRef(head, false, null, null, Long.MAX_VALUE)));
                attempt.add(new Update.SetProperties(Map.of(key, node.toString())));
              }
            });
    return read(after, tableUuid);
  }

  static boolean isOfReplay(Snapshot snapshot) {
    return JobRecord.endsOf(snapshot).keySet().stream().anyMatch(Log::isReplay);
  }

  Log log() {
    return Log.ofReplay(id);
  }

  BadRows rows(Table quarantine) throws IOException {
    TableMetadata metadata = quarantine.metadata();
    Optional<Snapshot> snapshot = metadata.history().snapshot(snapshotId);
    if (snapshot.isEmpty()) {
      throw new FirnException(
          ("An unfinished replay into %s needs the snapshot %d of %s, whose tag %s has been"
                  + " dropped. In the quarantine, delete the rows that the table has already"
                  + " received, and then remove the property with the tag's name")
              .formatted(target, snapshotId, quarantine, key()));
    }
    return BadRows.of(quarantine.storage(), metadata, snapshot, target);
  }

  boolean covers(BadRow row) {
    return topics.contains(row.values().get(BadRow.TOPIC));
  }

  boolean isIn(TableMetadata quarantine) {
    return read(quarantine, tableUuid).equals(Optional.of(this));
  }

  /**
   * Deletes the rows of the first records, wherever compaction has put them, and ends the claim. A
   * record that is still bad has another row by now, and so keeps one.
   *
   * @param stamp a snapshot of the table that has those records
   */
  void release(Table quarantine, long records, SnapshotStamp stamp) throws IOException {
    if (!isIn(quarantine.refresh())) {
      return;
    }
    String key = key();
    Map<UUID, Integer> claimed = countRows(quarantine, records);
    CommitLoop.commit(
        quarantine,
        attempt -> {
          if (!isIn(attempt.base())) {
            return;
          }
          Map<UUID, Integer> left = new HashMap<>(claimed);
          RowRemoval removal = new RowRemoval(attempt);
          try (BadRows rows = removal.rowsFor(target)) {
            for (BadRow row = rows.next(); row != null; row = rows.next()) {
              Integer after = left.computeIfPresent(row.rowId(), (same, count) -> count - 1);
              if (after != null && after >= 0) {
                removal.deleteLast(rows);
              }
            }
          }
          removal.finish(List.of(), new QuarantineChange.Release(this, records, stamp).summary());
          attempt.requireUnmoved(key);
          if (attempt.base().history().refs().containsKey(key)) {
            attempt.add(new Update.RemoveRef(key));
          }
          attempt.removeProperties(Set.of(key));
        });
  }

  /** How many rows of the first records have each {@link BadRow#rowId}. */
  private Map<UUID, Integer> countRows(Table quarantine, long records) throws IOException {
    Map<UUID, Integer> counts = new HashMap<>();
    Set<UUID> first = new HashSet<>();
    try (BadRows rows = rows(quarantine)) {
      for (BadRow row = rows.next(); row != null; row = rows.next()) {
        if (covers(row) && first.size() < records) {
          first.add(row.recordId());
        }
        if (first.contains(row.recordId())) {
          counts.merge(row.rowId(), 1, Integer::sum);
        }
      }
    }
    return counts;
  }

  /** The name of the tag, and of the property that holds the rest. */
  private String key() {
    return PREFIX + tableUuid;
  }
}
