package dev.firn.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.flink.Flags;
import dev.firn.internal.ingest.job.Ingest;
import dev.firn.internal.ingest.job.IngestFlags;
import dev.firn.internal.json.Json;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Takes JSON from Kafka into a table with the ingest job, and with Flink SQL and Apache Iceberg's
 * sink.
 */
final class IngestBenchmark {
  static final String TOPIC = "events";
  private static final int ROWS = Integer.getInteger("rows", 3_000_000);

  private IngestBenchmark() {}

  /** Returns the result as JSON. */
  static String run(MiniCluster cluster) throws Exception {
    try (Broker broker = new Broker()) {
      produce(broker.servers());
      return new SinkBenchmark(
              cluster,
              new Workload(
                  "ingest",
                  ROWS,
                  ROWS,
                  directory -> Events.createTable(directory, spec -> spec.hour("event_time")),
                  (writer, env, table) -> {
                    if (writer == Writer.FIRN) {
                      Ingest.addTo(
                          env,
                          Flags.parse(
                              new IngestFlags(),
                              "--table=" + table,
                              "--topic=" + TOPIC,
                              "--bootstrap-servers=" + broker.servers(),
                              "--once"),
                          line -> {});
                    } else {
                      insert(env, broker.servers(), table);
                    }
                  }))
          .run();
    }
  }

  private static void insert(StreamExecutionEnvironment env, String servers, String table) {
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
    Writer.ICEBERG.attach(
        sql.toDataStream(sql.from("topic"), Events.TYPE.bridgedTo(RowData.class).notNull()), table);
  }

  private static void produce(String servers) throws IOException {
    Events events = new Events();
    AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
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
      for (int id = 0; id < ROWS; id++) {
        producer.send(
            new ProducerRecord<>(TOPIC, id % 4, null, json(events.next(id)).getBytes(UTF_8)),
            (sent, thrown) -> failure.compareAndSet(null, thrown));
      }
    }
    if (failure.get() != null) {
      throw new IOException("Kafka refused a record", failure.get());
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
