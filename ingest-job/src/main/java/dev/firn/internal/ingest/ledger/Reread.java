package dev.firn.internal.ingest.ledger;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.metadata.TableMetadata;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Records that a job reads again for some of its tables, after {@code --accept-replay}. Its offsets
 * have been set back, and all other tables pass over what they have had.
 *
 * @param until where the offsets stood before
 * @param starts by a table's name, the first offset that it lacks of each such log
 */
public record Reread(Map<Log, Position> until, Map<String, Map<Log, Long>> starts) {
  private static final String PROPERTY = "firn.ingest.reread";

  /** What is left of it, by the ledger's offsets. */
  public static Reread of(TableMetadata ledger, String job) {
    Optional<JsonNode> stored = ledger.properties().get(PROPERTY).map(Json::parse);
    if (stored.isEmpty()) {
      return new Reread(Map.of(), Map.of());
    }
    Map<Log, Position> positions = Offsets.positionsOf(Offsets.read(ledger, job));
    Map<Log, Position> until = new HashMap<>();
    Map<String, Map<Log, Long>> starts = new HashMap<>();
    for (JsonNode node : stored.get()) {
      Log log = new Log(Json.text(node, "topic"), Json.intValue(node, "partition"));
      Position end = new Position(Json.longValue(node, "until"), Json.text(node, "identity"));
      Position at = positions.get(log);
      if (at != null && at.offset() < end.offset() && isSameLog(log, at, end)) {
        until.put(log, end);
        Json.map(node, "tables", JsonNode::longValue)
            .forEach(
                (table, start) ->
                    starts
                        .computeIfAbsent(table, unused -> new HashMap<>())
                        .put(log, Math.max(start, at.offset())));
      }
    }
    return new Reread(until, starts);
  }

  /** A file's identity is a checksum, which changes with the offset. */
  static boolean isSameLog(Log log, Position one, Position other) {
    return log.isFile() || one.identity().equals(other.identity());
  }

  /** Whether the job has read this message before. */
  public boolean covers(Message message) {
    Position end = until.isEmpty() || message.isRetried() ? null : until.get(message.log());
    return end != null && message.offset() < end.offset();
  }

  /** For a message that this {@link #covers}. */
  public boolean isLackedBy(String table, Message message) {
    Long start = starts.getOrDefault(table, Map.of()).get(message.log());
    return start != null && message.offset() >= start;
  }

  /** Where a table's records begin in a span that was read from this offset. */
  public long start(String table, Log log, long from) {
    Position end = until.get(log);
    return end == null
        ? from
        : Math.max(from, starts.getOrDefault(table, Map.of()).getOrDefault(log, end.offset()));
  }

  /** Without what a table has up to these positions, as after its rollback has been undone. */
  Reread minus(String table, Map<Log, Position> kept) {
    Map<Log, Long> own = new HashMap<>(starts.getOrDefault(table, Map.of()));
    kept.forEach(
        (log, has) -> {
          Position end = until.get(log);
          if (end != null && isSameLog(log, has, end)) {
            own.computeIfPresent(log, (same, start) -> Math.max(start, has.offset()));
          }
        });
    Map<String, Map<Log, Long>> all = new HashMap<>(starts);
    all.put(table, own);
    return new Reread(until, all);
  }

  /** What is read again for a table. */
  Map<Log, QuarantineRepair.Range> ranges(String table) {
    Map<Log, QuarantineRepair.Range> ranges = new HashMap<>();
    starts
        .getOrDefault(table, Map.of())
        .forEach(
            (log, start) ->
                ranges.put(
                    log,
                    new QuarantineRepair.Range(start, requireNonNull(until.get(log)).offset())));
    return ranges;
  }

  /** With a table that lacks these offsets too, where the job now stands at these positions. */
  Reread plus(String table, Map<Log, Long> lacked, Map<Log, Position> positions) {
    Map<Log, Position> ends = new HashMap<>(until);
    Map<Log, Long> own = new HashMap<>(starts.getOrDefault(table, Map.of()));
    lacked.forEach(
        (log, start) -> {
          // A log that is being read again already stands before records that the table has had.
          Position end = until.getOrDefault(log, positions.get(log));
          if (end != null && start < end.offset()) {
            ends.put(log, end);
            own.merge(log, start, Math::min);
          }
        });
    Map<String, Map<Log, Long>> all = new HashMap<>(starts);
    all.put(table, own);
    return new Reread(ends, all);
  }

  /** Sets the job's positions back to the first record that any table lacks. */
  Map<Log, Position> rewind(Map<Log, Position> positions) {
    Map<Log, Position> rewound = new HashMap<>(positions);
    for (Map<Log, Long> lacked : starts.values()) {
      lacked.forEach(
          (log, start) ->
              rewound.computeIfPresent(
                  log,
                  (same, at) ->
                      start < at.offset()
                          ? new Position(start, log.isFile() ? "" : at.identity())
                          : at));
    }
    return rewound;
  }

  void store(Attempt attempt) {
    ArrayNode logs = Json.array();
    new TreeMap<>(until)
        .forEach(
            (log, end) -> {
              ObjectNode tables =
                  logs.addObject()
                      .put("topic", log.topic())
                      .put("partition", log.partition())
                      .put("identity", end.identity())
                      .put("until", end.offset())
                      .putObject("tables");
              starts.forEach((table, lacked) -> Json.putIfPresent(tables, table, lacked.get(log)));
            });
    if (!logs.isEmpty()) {
      attempt.add(new Update.SetProperties(Map.of(PROPERTY, logs.toString())));
    } else if (attempt.result().properties().get(PROPERTY).isPresent()) {
      attempt.removeProperties(Set.of(PROPERTY));
    }
  }
}
