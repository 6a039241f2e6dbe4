package dev.firn.internal.table.progress;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * The snapshot as of which a record in the table's properties is true. Properties outlive expiry,
 * which is why records are kept there, but they also survive a rollback.
 */
public record SnapshotStamp(long snapshotId, long sequenceNumber, long timestampMillis) {
  public static SnapshotStamp of(Snapshot snapshot) {
    return new SnapshotStamp(
        snapshot.snapshotId(), snapshot.sequenceNumber(), snapshot.timestampMillis());
  }

  /**
   * Whether a branch's history shows that it no longer contains this snapshot. Where expiry has cut
   * the history short of it, it does not; {@link Rollbacks} knows more.
   */
  public boolean isMissingFrom(History history, String branch) {
    return new BranchAncestry(history, branch, sequenceNumber).locate(this)
        == BranchAncestry.Presence.REMOVED;
  }

  /** Whether a branch's history shows that it still contains this snapshot. */
  public boolean isKeptIn(History history, String branch) {
    return new BranchAncestry(history, branch, sequenceNumber).locate(this)
        == BranchAncestry.Presence.KEPT;
  }

  /** Reads a record that is stored as JSON in a property. */
  public static <T> Optional<T> readRecord(
      TableProperties properties, String key, BiFunction<SnapshotStamp, JsonNode, T> parser) {
    try {
      return properties.get(key).map(Json::parse).map(node -> parser.apply(fromJson(node), node));
    } catch (FirnException e) {
      throw new FirnException("The table property '" + key + "' is damaged: " + e.getMessage(), e);
    }
  }

  /** Empty for a damaged record too, so that it stops only the job that owns it. */
  static Optional<SnapshotStamp> readIfSound(TableProperties properties, String key) {
    try {
      return readRecord(properties, key, (stamp, node) -> stamp);
    } catch (FirnException e) {
      return Optional.empty();
    }
  }

  public ObjectNode toJson() {
    return Json.object()
        .put("snapshot-id", snapshotId)
        .put("sequence-number", sequenceNumber)
        .put("timestamp-ms", timestampMillis);
  }

  public static SnapshotStamp fromJson(JsonNode node) {
    return new SnapshotStamp(
        Json.longValue(node, "snapshot-id"),
        Json.longValue(node, "sequence-number"),
        Json.longValue(node, "timestamp-ms"));
  }
}
