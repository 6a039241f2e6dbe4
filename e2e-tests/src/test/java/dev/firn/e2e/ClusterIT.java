package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.demo.EmbeddedKafka;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.StreamSupport;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** What docker-compose.yml describes, without Docker. */
@Tag("e2e")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class ClusterIT {
  private static final TableIdentifier EVENTS = TableIdentifier.of("web", "events");

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private long produced;

  @Test
  void imagesArePinnedAndServersAreCheckedAndOnlyOnLocalhost() throws Exception {
    JsonNode services = Compose.read().services();

    assertThat(services.fieldNames())
        .toIterable()
        .contains(
            "kafka",
            "producer",
            "minio",
            "catalog",
            "jobmanager",
            "taskmanager",
            "pipeline",
            "compaction",
            "ingest");
    assertThat(services.findValuesAsText("image"))
        .hasSize(services.size())
        .allMatch(image -> image.matches(".+:(RELEASE.)?\\d.*"));
    assertThat(services.findParents("published"))
        .isNotEmpty()
        .allMatch(port -> port.path("host_ip").asText().equals("127.0.0.1"));
    assertThat(List.of("kafka", "minio", "catalog", "jobmanager"))
        .allMatch(server -> services.get(server).has("healthcheck"));
  }

  @Test
  void everyRowArrivesOnceThoughTheTaskManagerIsKilled() throws Exception {
    try (EmbeddedKafka kafka = new EmbeddedKafka();
        KafkaProducer<String, String> producer = kafka.producer();
        RestServer catalog = new RestServer();
        FlinkCluster flink = new FlinkCluster(directory, kafka, catalog.uri, Map.of())) {
      kafka.createTopic("events", 2);
      flink.start("jobmanager");
      Server taskManager = flink.start("taskmanager");
      flink.awaitTaskManagers(1, taskManager);

      ClusterJob pipeline = ClusterJob.in(flink, flink.submit("pipeline")).get(0);
      produceUntil(producer, () -> snapshots(catalog, "append") >= 1);
      flink.submit("compaction");
      assertThat(flink.submit("ingest")).contains("event_time timestamptz");
      produceUntil(producer, () -> snapshots(catalog, "append") >= 3);

      taskManager.close();
      long before = snapshots(catalog, "append");
      flink.start("taskmanager");
      produceUntil(
          producer,
          () -> snapshots(catalog, "append") >= before + 2 && snapshots(catalog, "replace") >= 1);

      for (String table : List.of("web.events", "web.ingested")) {
        await()
            .atMost(Duration.ofMinutes(2))
            .until(
                () ->
                    Long.parseLong(
                            catalog
                                .backend
                                .loadTable(TableIdentifier.parse(table))
                                .currentSnapshot()
                                .summary()
                                .get("total-records"))
                        >= produced);

        assertThat(
                Lake.pyIceberg(
                    Lake.of(Lake.pyMinio(), "type", "rest", "uri", catalog.uri).options(),
                    "count",
                    table))
            .isEqualTo(produced + " " + produced);
      }
      assertThat(pipeline.get("/checkpoints").at("/counts/restored").asInt()).isPositive();
      assertThat(flink.get("/overview").get("jobs-running").asInt()).isEqualTo(3);
      assertThat(flink.logs())
          .contains("No Hadoop Dependency available")
          .doesNotContain(Minio.SECRET);
    }
  }

  private void produceUntil(KafkaProducer<String, String> producer, Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofMinutes(4))
        .pollInterval(Duration.ofMillis(250))
        .ignoreException(NoSuchTableException.class)
        .until(
            () -> {
              List<Future<?>> sent = new ArrayList<>();
              for (int i = 0; i < 20; i++) {
                sent.add(
                    producer.send(
                        new ProducerRecord<>(
                            "events",
                            i % 2,
                            null,
                            "{\"id\": %d, \"event_time\": \"%s\"}"
                                .formatted(
                                    produced++, Instant.now().truncatedTo(ChronoUnit.SECONDS)))));
              }
              for (Future<?> record : sent) {
                record.get();
              }
              return condition.call();
            });
  }

  private static long snapshots(RestServer catalog, String operation) {
    return StreamSupport.stream(catalog.backend.loadTable(EVENTS).snapshots().spliterator(), false)
        .filter(snapshot -> snapshot.operation().equals(operation))
        .count();
  }
}
