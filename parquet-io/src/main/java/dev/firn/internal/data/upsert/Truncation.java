package dev.firn.internal.data.upsert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.data.vector.LongVector;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.StructType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Says that the rows before some point of a change feed are gone, as after a truncation, or that
 * their values in one column are. The feed's partitions are read at different speeds, so some rows
 * from after that point may be in the table already, and some from before it are yet to come. A
 * truncation therefore stays in a table property, and each commit applies it to the rows that it
 * adds.
 *
 * @param fieldIds two long columns, which order the rows
 * @param before the values there of the first row that stays
 * @param timeMillis when it happened
 * @param clearedId the column that becomes null, or null if the rows go
 * @param sentId if a snapshot replaces the rows, the column that says when each was sent. A change
 *     that was sent after {@code timeMillis} is not in the snapshot and stays, although a
 *     transaction that was open at the time gives it an earlier position
 */
public record Truncation(
    List<Integer> fieldIds,
    List<Long> before,
    long timeMillis,
    @Nullable Integer clearedId,
    @Nullable Integer sentId) {
  public static final String PREFIX = "firn.truncation.";

  public Truncation {
    fieldIds = List.copyOf(fieldIds);
    before = List.copyOf(before);
  }

  /** By the names of their properties. */
  public static Map<String, Truncation> in(TableProperties properties) {
    Map<String, Truncation> truncations = new TreeMap<>();
    properties
        .asMap()
        .forEach(
            (key, value) -> {
              if (key.startsWith(PREFIX)) {
                truncations.put(key, parse(key, value));
              }
            });
    return truncations;
  }

  /**
   * The value of its property. It differs each time, so that one which is read again after a
   * rollback counts as new, and is applied to the rows that have come back.
   */
  public String toProperty() {
    ObjectNode node =
        Json.object().put("id", UUID.randomUUID().toString()).put("timestamp-ms", timeMillis);
    fieldIds.forEach(node.putArray("field-ids")::add);
    before.forEach(node.putArray("before")::add);
    Json.putIfPresent(node, "cleared-id", clearedId);
    Json.putIfPresent(node, "sent-id", sentId);
    return node.toString();
  }

  public Truncation keepingChangesSentLater(int sentFieldId) {
    return new Truncation(fieldIds, before, timeMillis, clearedId, sentFieldId);
  }

  /** The vectors are the two ordering columns, and that of {@link #sentId} if there is one. */
  boolean covers(LongVector firsts, LongVector seconds, @Nullable LongVector sent, int row) {
    long first = firsts.get(row);
    long second = seconds.get(row);
    // Unlike a change, the row of a snapshot has no positive second value.
    if (sent != null && second > 0 && !sent.isNull(row) && sent.get(row) > timeMillis) {
      return false;
    }
    return first < before.get(0) || (first == before.get(0) && second < before.get(1));
  }

  /** Empty also if the table has lost that column. */
  Optional<Field> sentColumn(StructType table) {
    return sentId == null ? Optional.empty() : table.field(sentId);
  }

  private static Truncation parse(String key, String value) {
    try {
      JsonNode node = Json.parse(value);
      Truncation truncation =
          new Truncation(
              Json.list(node, "field-ids", JsonNode::asInt),
              Json.list(node, "before", JsonNode::asLong),
              Json.longValue(node, "timestamp-ms"),
              Json.intOrNull(node, "cleared-id"),
              Json.intOrNull(node, "sent-id"));
      if (truncation.fieldIds.size() != 2 || truncation.before.size() != 2) {
        throw new FirnException("it must have two columns");
      }
      return truncation;
    } catch (FirnException e) {
      throw new FirnException("The table property '" + key + "' is damaged: " + e.getMessage(), e);
    }
  }
}
