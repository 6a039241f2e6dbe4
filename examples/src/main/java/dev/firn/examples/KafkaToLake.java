package dev.firn.examples;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.sink.FirnSink;
import dev.firn.table.FirnTable;
import java.io.IOException;
import java.time.Instant;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;

/**
 * Streams JSON events from Kafka into an Iceberg table with hourly partitions, exactly once.
 *
 * <p>Arguments: the Kafka bootstrap servers, the topic, and the table's directory. An event looks
 * like {@code {"id": 1, "event_time": "2026-03-01T09:30:00Z", "user_id": 7, "url": "/home"}}.
 */
public final class KafkaToLake {
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final DataType EVENT =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.BIGINT().notNull()),
          DataTypes.FIELD("event_time", DataTypes.TIMESTAMP_LTZ(6).notNull()),
          DataTypes.FIELD("user_id", DataTypes.BIGINT()),
          DataTypes.FIELD("url", DataTypes.STRING()));

  private KafkaToLake() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 3) {
      throw new IllegalArgumentException("Usage: KafkaToLake BOOTSTRAP_SERVERS TOPIC TABLE");
    }
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    // Each checkpoint becomes one snapshot, so this is also how soon rows can be read.
    env.enableCheckpointing(5_000);
    write(read(env, args[0], args[1]), FirnTable.at(args[2]));
    env.execute("Kafka to lake");
  }

  public static DataStream<Row> read(StreamExecutionEnvironment env, String servers, String topic) {
    KafkaSource<String> kafka =
        KafkaSource.<String>builder()
            .setBootstrapServers(servers)
            .setTopics(topic)
            .setStartingOffsets(OffsetsInitializer.earliest())
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
    return env.fromSource(kafka, WatermarkStrategy.noWatermarks(), "Kafka")
        .uid("kafka")
        .map(KafkaToLake::parse, Types.ROW(Types.LONG, Types.INSTANT, Types.LONG, Types.STRING));
  }

  /**
   * Creates the table if it is missing. No column holds the hour: it derives from the event time.
   */
  public static void write(DataStream<Row> events, FirnTable table) {
    events
        .sinkTo(FirnSink.forRow(table).schema(EVENT).partitioning("hour(event_time)").build())
        .uid("lake");
  }

  private static Row parse(String json) throws IOException {
    JsonNode event = JSON.readTree(json);
    return Row.of(
        Long.parseLong(event.required("id").asText()),
        Instant.parse(event.required("event_time").asText()),
        event.hasNonNull("user_id") ? Long.valueOf(event.get("user_id").asText()) : null,
        event.hasNonNull("url") ? event.get("url").asText() : null);
  }
}
