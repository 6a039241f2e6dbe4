package dev.firn.internal.ingest.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.catalog.Update;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.json.Json;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.progress.Stamp;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Where a job goes on in each log. It is a table property, which outlives snapshot expiry, and
 * changes only with a snapshot, whose summary has the spans that led here.
 *
 * @param run tells a committer its own record from another's
 */
record Offsets(Stamp stamp, String run, Map<Log, Position> positions) {
  private static final String SPANS = "firn.ingest.offsets";
  private static final String TOPIC_IDS = "firn.ingest.topic-ids";
  private static final String PREFIX = "firn.ingest.offsets.";

  Offsets {
    positions = Collections.unmodifiableMap(new TreeMap<>(positions));
  }

  static Optional<Offsets> read(TableMetadata table, String job) {
    return Stamp.readRecord(
        table.properties(),
        PREFIX + job,
        (stamp, node) -> new Offsets(stamp, Json.text(node, "run"), positions(node)));
  }

  static Map<Log, Position> positionsOf(Optional<Offsets> offsets) {
    return offsets.map(Offsets::positions).orElse(Map.of());
  }

  Update toUpdate(String job) {
    ObjectNode node = stamp.toJson().put("run", run);
    ObjectNode topics = node.putObject("topics");
    positions.forEach(
        (log, position) ->
            topics
                .withObjectProperty(log.topic())
                .put("identity", position.identity())
                .withObjectProperty("offsets")
                .put(String.valueOf(log.partition()), position.offset()));
    return new Update.SetProperties(Map.of(PREFIX + job, node.toString()));
  }

  /**
   * The spans as {@code {"topic": {"0": [from, to]}}}, where {@code to} is the first offset that is
   * not covered, and the id of each topic.
   */
  static Map<String, String> summary(Map<Log, Span> spans) {
    ObjectNode topics = Json.object();
    ObjectNode ids = Json.object();
    new TreeMap<>(spans)
        .forEach(
            (log, span) -> {
              topics
                  .withObjectProperty(log.topic())
                  .putArray(String.valueOf(log.partition()))
                  .add(span.from())
                  .add(span.to().offset());
              if (!log.isFile()) {
                ids.put(log.topic(), span.to().identity());
              }
            });
    return Map.of(SPANS, topics.toString(), TOPIC_IDS, ids.toString());
  }

  /** Whether a snapshot's span of a log was of another topic than the one that has this id. */
  static boolean isOfAnotherTopic(Snapshot snapshot, Log log, String id) {
    return !Json.parse(snapshot.summary().getOrDefault(TOPIC_IDS, "{}"))
        .path(log.topic())
        .asText(id)
        .equals(id);
  }

  /** The first offsets of the spans in a snapshot's summary. */
  static Map<Log, Long> starts(Snapshot snapshot) {
    return bounds(snapshot, 0);
  }

  /** Those that follow the spans. */
  static Map<Log, Long> ends(Snapshot snapshot) {
    return bounds(snapshot, 1);
  }

  private static Map<Log, Long> bounds(Snapshot snapshot, int which) {
    Map<Log, Long> bounds = new HashMap<>();
    Json.parse(snapshot.summary().getOrDefault(SPANS, "{}"))
        .properties()
        .forEach(
            topic ->
                topic
                    .getValue()
                    .properties()
                    .forEach(
                        span ->
                            bounds.put(
                                log(topic.getKey(), span.getKey()),
                                span.getValue().path(which).asLong())));
    return bounds;
  }

  private static Map<Log, Position> positions(JsonNode node) {
    Map<Log, Position> positions = new HashMap<>();
    Json.required(node, "topics")
        .properties()
        .forEach(
            topic -> {
              JsonNode offsets = Json.required(topic.getValue(), "offsets");
              offsets
                  .fieldNames()
                  .forEachRemaining(
                      partition ->
                          positions.put(
                              log(topic.getKey(), partition),
                              new Position(
                                  Json.longValue(offsets, partition),
                                  Json.text(topic.getValue(), "identity"))));
            });
    return positions;
  }

  private static Log log(String topic, String partition) {
    if (!partition.matches("\\d{1,9}")) {
      throw new FirnException("'" + partition + "' is not the number of a partition");
    }
    return new Log(topic, Integer.parseInt(partition));
  }
}
