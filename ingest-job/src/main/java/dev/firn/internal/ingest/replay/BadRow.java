package dev.firn.internal.ingest.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.FirnException;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Replayed;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** A row of a quarantine, with its values by the names of their columns. */
public record BadRow(Map<String, @Nullable Object> values, StructType columns) {
  static final String TARGET = "target_table";
  static final String TOPIC = "kafka_topic";

  public Message message() {
    byte[] raw = ((Bytes) get("raw")).toArray();
    List<Header> headers = headers();
    boolean isTombstone =
        raw.length == 0
            && headers.removeIf(header -> header.key().equals(Quarantine.TOMBSTONE_HEADER));
    return Message.retried(
            log(),
            offset(),
            millis("kafka_timestamp"),
            bytes(values.get("kafka_key")),
            isTombstone ? null : raw,
            headers)
        .with(new Replayed(millis("quarantined_at"), null, null));
  }

  Log log() {
    return new Log((String) get(TOPIC), ((Number) get("kafka_partition")).intValue());
  }

  long offset() {
    return (Long) get("kafka_offset");
  }

  /**
   * The same for all rows of one record. A job sets a record aside twice if its table is replaced
   * by an old copy.
   */
  UUID recordId() {
    return digest(TOPIC, "kafka_partition", "kafka_offset", "kafka_timestamp", "raw");
  }

  /** The same only for rows of which it does not matter which is deleted. */
  UUID rowId() {
    return digest(
        TOPIC,
        "kafka_partition",
        "kafka_offset",
        "kafka_timestamp",
        "raw",
        "reason",
        "quarantined_at");
  }

  BadRow goingTo(TableAddress table) {
    Map<String, @Nullable Object> changed = new LinkedHashMap<>(values);
    changed.put(TARGET, table.toString());
    return new BadRow(changed, columns);
  }

  private UUID digest(String... names) {
    StringBuilder text = new StringBuilder();
    for (String name : names) {
      Object value = values.get(name);
      text.append(value instanceof Bytes raw ? UUID.nameUUIDFromBytes(raw.toArray()) : value);
      text.append('\0');
    }
    return UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8));
  }

  private List<Header> headers() {
    List<String> names =
        type("kafka_headers").fields().get(0).type().fields().stream().map(Field::name).toList();
    List<Header> headers = new ArrayList<>();
    for (Object each : (List<?>) get("kafka_headers")) {
      List<?> header = (List<?>) each;
      headers.add(
          new RecordHeader(
              (String) header.get(names.indexOf("key")),
              bytes(header.get(names.indexOf("value")))));
    }
    return headers;
  }

  private long millis(String name) {
    return values.get(name) instanceof Long time
        ? Math.floorDiv(time, ((PrimitiveType) type(name)).unitsPerMilli())
        : -1;
  }

  private Type type(String name) {
    return columns.field(name).orElseThrow().type();
  }

  private Object get(String name) {
    Object value = values.get(name);
    if (value == null) {
      throw new FirnException("A row of the quarantine has no " + name + ". Delete it");
    }
    return value;
  }

  private static byte @Nullable [] bytes(@Nullable Object value) {
    return value == null ? null : ((Bytes) value).toArray();
  }
}
