package dev.firn.internal.ingest.feed;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.ValueText;
import java.io.IOException;
import java.util.HexFormat;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * Makes the rows of a quarantine, as {@code firn scan} prints them, the messages that they were.
 */
final class QuarantineRows {
  private static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
              .build());

  private QuarantineRows() {}

  /** A quarantine may be shared, so a row for any other table is refused. */
  static Message message(Message line, String table) {
    String place = line.log().at(line.offset());
    if (line.isCut()) {
      throw new Refusal("Cannot retry " + place + ", which is too long for this job's heap");
    }
    try {
      JsonNode row = MAPPER.readTree(requireNonNull(line.value()));
      if (row.isMissingNode()) {
        return line;
      }
      String target = Json.text(row, "target_table");
      if (target.equals(table)) {
        return message(row);
      }
      throw new FirnException("it is for the table " + target);
    } catch (IOException | FirnException | IllegalArgumentException e) {
      throw new Refusal(
          "Cannot retry %s: %s. --retry takes the output of: firn scan QUARANTINE --where \"target_table = '%s'\""
              .formatted(place, e.getMessage(), table.replace("'", "''")));
    }
  }

  private static Message message(JsonNode row) {
    String time = Json.textOrNull(row, "kafka_timestamp");
    return Message.retried(
        new Log(Json.text(row, "kafka_topic"), Json.intValue(row, "kafka_partition")),
        Json.longValue(row, "kafka_offset"),
        time == null
            ? -1
            : (Long) ValueText.parse(PrimitiveType.TIMESTAMPTZ, time) / Micros.PER_MILLI,
        bytes(row, "kafka_key"),
        HexFormat.of().parseHex(Json.text(row, "raw")),
        Json.<Header>list(
            row,
            "kafka_headers",
            header -> new RecordHeader(Json.text(header, "key"), bytes(header, "value"))));
  }

  private static byte @Nullable [] bytes(JsonNode parent, String key) {
    String hex = Json.textOrNull(parent, key);
    return hex == null ? null : HexFormat.of().parseHex(hex);
  }
}
