package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.examples.KafkaToLake;
import dev.firn.internal.cli.Firn;
import dev.firn.internal.demo.EmbeddedKafka;
import dev.firn.internal.schema.Micros;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.SharedData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The two Kafka-to-lake examples, against a real broker. */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
class ExamplesIT {
  private static EmbeddedKafka kafka;

  @TempDir Path directory;

  @BeforeAll
  static void produce() throws Exception {
    kafka = new EmbeddedKafka();
    kafka.createTopic("events", 2);
    try (KafkaProducer<String, String> producer = kafka.producer()) {
      producer
          .send(
              new ProducerRecord<>(
                  "events",
                  "{\"id\": 1, \"event_time\": \"1970-01-01T01:00:00Z\", \"user_id\": 7, \"url\": \"/home\"}"))
          .get();
      producer
          .send(
              new ProducerRecord<>(
                  "events", "{\"id\": 2, \"event_time\": \"1970-01-01T00:00:00.000001Z\"}"))
          .get();
    }
  }

  @AfterAll
  static void stopKafka() throws IOException {
    kafka.close();
  }

  private void awaitBothEvents(Path table) {
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> ApacheIceberg.rows(table).size() >= 2);
    assertThat(ApacheIceberg.rows(table))
        .containsExactlyInAnyOrder(
            List.of(1L, Micros.PER_HOUR, 7L, "/home"), Arrays.asList(2L, 1L, null, null));
    assertThat(ApacheIceberg.files(table))
        .extracting(file -> file.partition().get(0, Integer.class))
        .containsExactlyInAnyOrder(0, 1);
  }

  @Test
  void dataStream() {
    // It runs until the shared cluster cancels it.
    FutureTask<Void> main =
        new FutureTask<>(
            () -> {
              KafkaToLake.main(
                  new String[] {kafka.bootstrapServers(), "events", directory.toString()});
              return null;
            });
    new Thread(main).start();
    awaitBothEvents(directory);
    assertThat(main).isNotDone();
  }

  @Test
  void sql() throws Exception {
    String script =
        Files.readString(SharedData.projectRoot().resolve("examples/sql/kafka-to-lake.sql"))
            .replace("kafka:9092", kafka.bootstrapServers())
            .replace("'/lake/", "'" + directory + "/");
    Process firn =
        new ProcessBuilder(
                Programs.words(
                    Programs.java(),
                    Programs.CHEAP,
                    "-cp",
                    System.getProperty("java.class.path"),
                    Firn.class.getName(),
                    "sql",
                    "-f",
                    Files.writeString(directory.resolve("job.sql"), script)))
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile())
            .start();
    try {
      awaitBothEvents(directory.resolve("web/events"));
    } finally {
      firn.destroy();
      firn.waitFor();
    }
  }
}
