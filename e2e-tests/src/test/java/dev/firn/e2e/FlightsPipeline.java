package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.internal.demo.EmbeddedKafka;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.SharedData;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The flights data, through a real Kafka broker and Flink SQL into daily partitions. */
public final class FlightsPipeline {
  /** The right answers, which were computed from the CSV file with Python's own library. */
  static final Map<String, Long> FIGURES =
      Map.of(
          "rows",
          336_776L,
          "distance",
          350_217_607L,
          "delay",
          4_152_200L,
          "null_delays",
          8_255L,
          "days",
          366L,
          "hours",
          6_936L,
          "one_day_rows",
          776L);

  static final String COLUMNS =
      """
      `year` INT, `month` INT, `day` INT, dep_time INT, sched_dep_time INT, dep_delay INT, arr_time INT, sched_arr_time INT, arr_delay INT, carrier STRING,
      flight INT, tailnum STRING, origin STRING, dest STRING, air_time INT, distance INT, `hour` INT, `minute` INT""";
  private static final int PARTITIONS = 3;
  private static final AtomicLong ROWS_UNTIL_FAILURE = new AtomicLong();

  private FlightsPipeline() {}

  /** Passes every row, but throws at one. */
  public static final class Tripwire extends ScalarFunction {
    public boolean eval(Integer flight) {
      if (ROWS_UNTIL_FAILURE.decrementAndGet() == 0) {
        throw new IllegalStateException("Failing on purpose");
      }
      return true;
    }
  }

  /** The rows as CSV, without the header. */
  static List<String> lines() throws IOException {
    try (BufferedReader csv =
        new BufferedReader(
            new InputStreamReader(
                new GZIPInputStream(Files.newInputStream(SharedData.require("flights.csv.gz"))),
                UTF_8))) {
      return csv.lines().skip(1).toList();
    }
  }

  /** Fails over after a commit, with rows in flight. Returns the session, which knows "flights". */
  static TableEnvironment run(Path table) throws Exception {
    List<String> lines = lines();
    TableEnvironment sql = TableEnvironment.create(SharedCluster.checkpointing(1));
    sql.getConfig()
        .set("table.local-time-zone", "UTC")
        .set("execution.checkpointing.interval", "1s")
        .set("parallelism.default", "2");
    sql.createTemporarySystemFunction("tripwire", Tripwire.class);
    sql.executeSql(
        "CREATE TABLE flights ("
            + COLUMNS
            + ", time_hour TIMESTAMP_LTZ(6)) WITH ('connector' = 'firn', 'path' = '"
            + table
            + "', 'partitioning' = 'day(time_hour)')");

    try (EmbeddedKafka kafka = new EmbeddedKafka();
        KafkaProducer<String, String> producer = kafka.producer()) {
      kafka.createTopic("flights", PARTITIONS);
      String ends =
          IntStream.range(0, PARTITIONS)
              .mapToObj(
                  partition ->
                      "partition:"
                          + partition
                          + ",offset:"
                          + (lines.size() + PARTITIONS - 1 - partition) / PARTITIONS)
              .collect(Collectors.joining(";"));
      sql.executeSql(
          "CREATE TABLE topic ("
              + COLUMNS
              + ", time_hour TIMESTAMP(0)) WITH ('connector' = 'kafka', 'topic' = 'flights', 'format' = 'csv', 'csv.null-literal' = '',"
              + " 'properties.bootstrap.servers' = '"
              + kafka.bootstrapServers()
              + "', 'scan.startup.mode' = 'earliest-offset',"
              + " 'scan.bounded.mode' = 'specific-offsets', 'scan.bounded.specific-offsets' = '"
              + ends
              + "')");
      ROWS_UNTIL_FAILURE.set(Long.MAX_VALUE);
      TableResult insert =
          sql.executeSql("INSERT INTO flights SELECT * FROM topic WHERE tripwire(flight)");

      send(producer, lines, 0, lines.size() / 3);
      await()
          .atMost(Duration.ofMinutes(2))
          .ignoreException(NoSuchTableException.class)
          .until(() -> ApacheIceberg.load(table).currentSnapshot() != null);
      ROWS_UNTIL_FAILURE.set(lines.size() / 3);
      send(producer, lines, lines.size() / 3, lines.size());
      insert.await();
    }
    assertThat(ROWS_UNTIL_FAILURE).as("the job failed on the way").hasNegativeValue();
    return sql;
  }

  /** Every file in the partition of 4 July. */
  static List<String> filesOfOneDay(Path table) {
    int day = (int) LocalDate.of(2013, 7, 4).toEpochDay();
    return ApacheIceberg.files(table).stream()
        .filter(file -> file.partition().get(0, Integer.class) == day)
        .map(file -> file.location())
        .sorted()
        .toList();
  }

  private static void send(
      KafkaProducer<String, String> producer, List<String> lines, int from, int to)
      throws Exception {
    List<Future<?>> sent =
        IntStream.range(from, to)
            .<Future<?>>mapToObj(
                i ->
                    producer.send(
                        new ProducerRecord<>("flights", i % PARTITIONS, null, lines.get(i))))
            .toList();
    for (Future<?> record : sent) {
      record.get();
    }
  }
}
