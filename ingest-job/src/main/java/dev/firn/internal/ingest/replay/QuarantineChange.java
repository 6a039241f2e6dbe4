package dev.firn.internal.ingest.replay;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.ingest.ledger.QuarantineRepair;
import dev.firn.internal.ingest.ledger.QuarantineRepair.Range;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A commit of a quarantine that is right only while a table has certain snapshots. Its summary says
 * which, so that it can be reverted after a rollback.
 */
sealed interface QuarantineChange {

  /** The table's snapshots have this too: as a claim's log, or as a repair's id. */
  String id();

  static Optional<QuarantineChange> of(Snapshot snapshot, String tableUuid) {
    Map<String, String> summary = snapshot.summary();
    if (!tableUuid.equalsIgnoreCase(summary.get(QuarantineRepair.TABLE_KEY))) {
      return Optional.empty();
    }
    return Optional.ofNullable(summary.get(Release.SUMMARY_KEY))
        .<QuarantineChange>map(text -> Release.fromJson(tableUuid, Json.parse(text)))
        .or(
            () ->
                Optional.ofNullable(summary.get(QuarantineRepair.SUMMARY_KEY))
                    .map(Json::parse)
                    .map(Repair::fromJson));
  }

  /**
   * The end of a claim, which deleted the rows of its first records.
   *
   * @param stamp a snapshot of the table that has those records
   */
  record Release(ReplayClaim claim, long records, SnapshotStamp stamp) implements QuarantineChange {
    /** The stamp for a release of no records. */
    static final SnapshotStamp NO_SNAPSHOT = new SnapshotStamp(0, 0, 0);

    private static final String SUMMARY_KEY = "firn.ingest.replayed";

    @Override
    public String id() {
      return claim.log().topic();
    }

    Map<String, String> summary() {
      ObjectNode node = stamp.toJson().put("records", records);
      node.set("claim", claim.toJson());
      return Map.of(QuarantineRepair.TABLE_KEY, claim.tableUuid(), SUMMARY_KEY, node.toString());
    }

    private static Release fromJson(String tableUuid, JsonNode node) {
      return new Release(
          ReplayClaim.fromJson(tableUuid, Json.required(node, "claim")),
          Json.longValue(node, "records"),
          SnapshotStamp.fromJson(node));
    }
  }

  /**
   * A {@link QuarantineRepair}.
   *
   * @param sequenceNumber the table's last before the snapshot that has the id
   * @param revertsFrom the id of the oldest change that it has reverted, if any
   */
  record Repair(
      String id, long sequenceNumber, Map<Log, Range> ranges, @Nullable String revertsFrom)
      implements QuarantineChange {
    /** Whether the table has confirmed it, or may have in a snapshot that has expired. */
    boolean holdsFor(TableMetadata table) {
      long oldest = 0;
      for (Snapshot snapshot : table.history().ancestors(SnapshotRef.MAIN)) {
        if (id.equals(snapshot.summary().get(QuarantineRepair.SUMMARY_KEY))) {
          return true;
        }
        oldest = snapshot.sequenceNumber();
      }
      return oldest > sequenceNumber;
    }

    /** Whether the job was to read this row's record again. */
    boolean covers(BadRow row) {
      Range range = ranges.get(row.log());
      return range != null && range.from() <= row.offset() && row.offset() < range.to();
    }

    Map<String, String> summary(String tableUuid) {
      ObjectNode node = Json.object().put("id", id).put("sequence-number", sequenceNumber);
      if (revertsFrom != null) {
        node.put("reverts-from", revertsFrom);
      }
      ArrayNode logs = node.putArray("ranges");
      ranges.forEach(
          (log, range) -> {
            if (range.from() < range.to()) {
              logs.addObject()
                  .put("topic", log.topic())
                  .put("partition", log.partition())
                  .put("from", range.from())
                  .put("to", range.to());
            }
          });
      return Map.of(
          QuarantineRepair.TABLE_KEY, tableUuid, QuarantineRepair.SUMMARY_KEY, node.toString());
    }

    private static Repair fromJson(JsonNode node) {
      Map<Log, Range> ranges = new HashMap<>();
      for (JsonNode range : Json.required(node, "ranges")) {
        ranges.put(
            new Log(Json.text(range, "topic"), Json.intValue(range, "partition")),
            new Range(Json.longValue(range, "from"), Json.longValue(range, "to")));
      }
      return new Repair(
          Json.text(node, "id"),
          Json.longValue(node, "sequence-number"),
          ranges,
          node.path("reverts-from").textValue());
    }
  }
}
