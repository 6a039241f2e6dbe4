package dev.firn.internal.ingest.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.json.Json;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * At which positions of the source its columns were seen, by their names there. Partitions are read
 * at different speeds and events come again, so an event's columns may be older than the table's.
 * The positions are those of {@link Failovers#columnPosition}.
 *
 * @param since for each column that the source has, the least position at which it was seen
 * @param absent the greatest position at which a column was missing. Earlier values are those of a
 *     column that has been dropped, even if another has its name now
 * @param renamed the name that a column got when its own went missing
 * @param cleared by field id, the position before which a column's stored values must go
 */
record ColumnHistory(
    Map<String, Long> since,
    Map<String, Long> absent,
    Map<String, String> renamed,
    Map<String, Long> cleared) {
  static final String PROPERTY = "firn.ingest.columns";

  static ColumnHistory parse(String text) {
    try {
      JsonNode node = Json.parse(text);
      return new ColumnHistory(
          new TreeMap<>(Json.map(node, "since", JsonNode::asLong)),
          new TreeMap<>(Json.map(node, "absent", JsonNode::asLong)),
          new TreeMap<>(Json.map(node, "renamed", JsonNode::asText)),
          new TreeMap<>(Json.map(node, "cleared", JsonNode::asLong)));
    } catch (FirnException e) {
      throw new Refusal("The table property '" + PROPERTY + "' is damaged: " + e.getMessage());
    }
  }

  static ColumnHistory none() {
    return new ColumnHistory(Map.of(), Map.of(), Map.of(), Map.of());
  }

  /** A copy that may be changed. */
  ColumnHistory copy() {
    return new ColumnHistory(
        new TreeMap<>(since),
        new TreeMap<>(absent),
        new TreeMap<>(renamed),
        new TreeMap<>(cleared));
  }

  /** The name that the column of an event has now, or null if it has been dropped. */
  @Nullable String currentName(String name, long position) {
    String current = name;
    // Columns that have swapped their names would lead round in a circle.
    for (int i = 0; current != null && position < absent.getOrDefault(current, -1L); i++) {
      current = i > renamed.size() ? null : renamed.get(current);
    }
    return current;
  }

  /** The first position from which an event is judged as one at this position is. */
  long sameFrom(long position) {
    return Math.min(
        position,
        Stream.concat(since.values().stream(), absent.values().stream())
                .filter(known -> known <= position)
                .max(Long::compare)
                .orElse(-1L)
            + 1);
  }

  /** The last position up to which an event is judged as one at this position is. */
  long sameUntil(long position) {
    return Math.min(
        since.values().stream()
            .filter(seen -> seen >= position)
            .min(Long::compare)
            .orElse(Long.MAX_VALUE),
        absent.values().stream()
            .filter(missed -> missed > position)
            .map(missed -> missed - 1)
            .min(Long::compare)
            .orElse(Long.MAX_VALUE));
  }

  String toProperty() {
    ObjectNode node = Json.object();
    since.forEach(node.putObject("since")::put);
    absent.forEach(node.putObject("absent")::put);
    renamed.forEach(node.putObject("renamed")::put);
    cleared.forEach(node.putObject("cleared")::put);
    return node.toString();
  }
}
