package dev.firn.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.flink.options.Flags;
import dev.firn.internal.ingest.job.Ingest;
import dev.firn.internal.ingest.job.IngestFlags;
import dev.firn.internal.table.json.Json;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Takes JSON from Kafka into a table with the ingest job, and with Flink SQL and Apache Iceberg's
 * sink.
 */
final class IngestBenchmark {
  static final String TOPIC = "events";
  static final int PARTITIONS = 4;
  private static final int IN_FLIGHT = 50_000;
  private static final int ROWS = Integer.getInteger("rows", 3_000_000);

  private IngestBenchmark() {}

  /** The broker's CPU time counts for neither. */
  static ObjectNode run(Setup setup) throws Exception {
    try (Broker broker = new Broker()) {
      produce(broker.servers());
      Workload.Pipeline pipeline =
          (connector, env, table) -> {
            if (connector == Connector.FIRN) {
              Ingest.addTo(
                  env,
                  Flags.parse(
                      new IngestFlags(),
                      "--table=" + table.firn(),
                      "--topic=" + TOPIC,
                      "--bootstrap-servers=" + broker.servers(),
                      "--once"),
                  line -> {});
            } else {
              insert(env, broker.servers(), table);
            }
          };
      return new SinkBenchmark(
              "ingest", setup, new Workload(Events.SHAPE, ROWS, ROWS, table -> {}, pipeline))
          .run(Contest.Rounds.FULL);
    }
  }

  private static void insert(StreamExecutionEnvironment env, String servers, Target table) {
    StreamTableEnvironment sql = StreamTableEnvironment.create(env);
    String columns =
        Events.ROW_TYPE.getFields().stream()
            .map(RowType.RowField::asSerializableString)
            .collect(Collectors.joining(", "));
    sql.executeSql(
        "CREATE TABLE topic ("
            + columns
            + ") WITH ('connector' = 'kafka', 'topic' = '"
            + TOPIC
            + "', 'properties.bootstrap.servers' = '"
            + servers
            + "', 'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601')");
    // Internal rows, as an INSERT would hand them to the sink.
    Connector.ICEBERG.write(
        sql.toDataStream(sql.from("topic"), Events.TYPE.bridgedTo(RowData.class).notNull()), table);
  }

  private static void produce(String servers) throws Exception {
    Events events = new Events();
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            Map.of(
                "bootstrap.servers",
                servers,
                "batch.size",
                1 << 17,
                "max.in.flight.requests.per.connection",
                1),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      Deque<Future<?>> sent = new ArrayDeque<>();
      for (int id = 0; id < ROWS; id++) {
        sent.add(
            producer.send(
                new ProducerRecord<>(
                    TOPIC, id % PARTITIONS, null, json(events.next(id)).getBytes(UTF_8))));
        while (sent.size() > (id == ROWS - 1 ? 0 : IN_FLIGHT)) {
          sent.remove().get();
        }
      }
    }
  }

  private static String json(RowData event) {
    return Json.object()
        .put("id", event.getLong(0))
        .put("event_time", event.getTimestamp(1, 6).toInstant().toString())
        .put("user_id", event.getLong(2))
        .put("event_type", event.getString(3).toString())
        .put("country", event.getString(4).toString())
        .put("session_id", event.getString(5).toString())
        .put("url", event.getString(6).toString())
        .put("score", event.getDouble(7))
        .put("duration_ms", event.getInt(8))
        .put("is_mobile", event.getBoolean(9))
        .put("amount", event.getDecimal(10, 12, 2).toBigDecimal())
        .put("campaign", event.isNullAt(11) ? null : event.getString(11).toString())
        .toString();
  }
}
