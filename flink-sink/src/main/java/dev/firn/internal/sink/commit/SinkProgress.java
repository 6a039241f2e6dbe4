package dev.firn.internal.sink.commit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.json.Json;
import dev.firn.internal.metadata.History;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableProperties;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The newest batch that a sink has committed to a branch. It is a table property, so that it
 * outlives the expiry of its snapshot, and changes only in the commit that adds that snapshot.
 *
 * @param watermark the highest that the sink has committed
 */
record SinkProgress(
    BatchId batch,
    long snapshotId,
    long sequenceNumber,
    long timestampMillis,
    @Nullable Long watermark) {
  static final String PREFIX = "firn.sink.";

  static String key(String sinkId, String branch) {
    return PREFIX + sinkId + "." + branch;
  }

  static String sinkId(String key) {
    return key.substring(PREFIX.length()).replaceFirst("\\..*", "");
  }

  static Optional<SinkProgress> read(TableProperties properties, String key) {
    try {
      return properties
          .get(key)
          .map(Json::parse)
          .map(
              node ->
                  new SinkProgress(
                      new BatchId(Json.text(node, "run-id"), Json.longValue(node, "checkpoint-id")),
                      Json.longValue(node, "snapshot-id"),
                      Json.longValue(node, "sequence-number"),
                      Json.longValue(node, "timestamp-ms"),
                      Json.longOrNull(node, "watermark")));
    } catch (FirnException e) {
      throw new FirnException("The table property '" + key + "' is damaged: " + e.getMessage(), e);
    }
  }

  String toJson() {
    ObjectNode node =
        Json.object()
            .put("run-id", batch.runId())
            .put("checkpoint-id", batch.checkpointId())
            .put("snapshot-id", snapshotId)
            .put("sequence-number", sequenceNumber)
            .put("timestamp-ms", timestampMillis);
    Json.putIfPresent(node, "watermark", watermark);
    return node.toString();
  }

  /**
   * Whether the branch's history shows that it no longer contains this commit. Properties survive a
   * rollback. Where expiry has cut the history short of this commit, the record is believed.
   */
  boolean isDisprovedBy(History history, String branch) {
    Optional<Snapshot> next = history.head(branch);
    while (next.isPresent() && next.get().sequenceNumber() > sequenceNumber) {
      Snapshot child = next.get();
      next =
          history
              .snapshot(child.parentId())
              .filter(parent -> parent.sequenceNumber() < child.sequenceNumber());
      if (next.isEmpty() && child.parentId() != null) {
        return false;
      }
    }
    return next.isEmpty() || next.get().snapshotId() != snapshotId;
  }
}
