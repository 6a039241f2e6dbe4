package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.examples.AvroToLake;
import dev.firn.internal.demo.EmbeddedKafka;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.SharedData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a newcomer does, word for word, in a clone of the last commit and with an empty Maven
 * repository. See e2e-tests/install-check.
 */
@Tag("install")
@Timeout(value = 1, unit = TimeUnit.HOURS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class InstallIT {
  private static final String DEMO = "produced 300000 = stored 300000 = streamed 300000";

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  static Path home;

  private static Path clone;
  private static Path unpacked;

  @BeforeAll
  static void cloneByUrl() throws Exception {
    shell(home, "git clone --quiet '" + SharedData.projectRoot().toUri() + "' firn");
    clone = home.resolve("firn");
    unpacked = Files.createDirectory(home.resolve("unpacked"));
  }

  private static Map<String, String> environment() {
    return Map.of(
        "MAVEN_OPTS",
        "-Dmaven.repo.local=" + home.resolve("repository"),
        "XDG_STATE_HOME",
        home.resolve("state").toString(),
        "FIRN_JAVA_OPTS",
        "");
  }

  private static String shell(Path directory, String script) throws Exception {
    return Programs.run(directory, environment(), "bash", "-ec", script).successfulOutput();
  }

  private static List<String> blocks(String page, String language) throws IOException {
    return Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(clone.resolve(page)))
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  @Test
  @Order(1)
  void theReadmeFromAFreshClone() throws Exception {
    String output = shell(clone, blocks("README.md", "sh").get(0));

    assertThat(output).contains(DEMO, "BUILD SUCCESS");
    // The time of mvn verify has a limit, but depends too much on the machine for an assertion.
    output.lines().filter(line -> line.contains("Total time:")).forEach(System.out::println);
  }

  /** The README's {@code mvn verify} has built the archive. */
  @Test
  @Order(2)
  void gettingStartedFromTheArchive() throws Exception {
    shell(unpacked, "tar --strip-components=1 -xzf ../firn/cli/target/firn-*.tar.gz");

    assertThat(shell(unpacked, String.join("", blocks("docs/tutorials/getting-started.md", "sh"))))
        .contains(DEMO, "\"country\":\"NO\"", "yesterday", "2 rows in set");
    assertThat(ApacheIceberg.ids(unpacked.resolve("lake/clicks")))
        .containsExactlyInAnyOrder(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"firn", "unpacked"})
  @Order(3)
  void theReadmesIngestJobInTheCloneAndFromTheArchive(String installation) throws Exception {
    Path directory = Files.createDirectory(home.resolve("ingest-" + installation));
    Files.createSymbolicLink(directory.resolve("bin"), home.resolve(installation).resolve("bin"));
    try (EmbeddedKafka kafka = new EmbeddedKafka();
        KafkaProducer<String, String> producer = kafka.producer()) {
      kafka.createTopic("clicks", 1);
      for (String value : List.of("{\"id\": 7, \"time\": \"2026-03-01T09:30:00Z\"}", "broken")) {
        producer.send(new ProducerRecord<>("clicks", value)).get();
      }
      String command =
          blocks("README.md", "sh").get(1).replace("kafka:9092", kafka.bootstrapServers());

      try (Server job =
          new Server(
              directory.resolve("log"),
              environment(),
              "bash",
              "-ec",
              "cd '" + directory + "'; exec " + command)) {
        job.awaitReady(() -> !ApacheIceberg.rows(directory.resolve("lake/quarantine")).isEmpty());
      }
      assertThat(ApacheIceberg.ids(directory.resolve("lake/clicks"))).containsExactly(7L);
    }
  }

  @Test
  @Order(4)
  void aNewProjectThatDependsOnFirn() throws Exception {
    String install = "mvn install -Dquick -DskipTests";
    assertThat(clone.resolve("docs/tutorials/java-job.md")).content().contains("`" + install + "`");
    shell(clone, install);
    Path project = home.resolve("my-job");
    Files.copy(
        clone.resolve("examples/src/main/java/dev/firn/examples/AvroToLake.java"),
        Files.createDirectories(project.resolve("src/main/java")).resolve("AvroToLake.java"));
    Files.writeString(
        project.resolve("pom.xml"), blocks("docs/tutorials/java-job.md", "xml").get(0));
    shell(project, "mvn package");
    String flink = shell(clone, "e2e-tests/install-flink").strip();
    // Flink's client reads this. By default a local cluster would listen on every interface.
    Files.write(
        project.resolve("config.yaml"),
        SharedCluster.loopback().toMap().entrySet().stream()
            .map(it -> it.getKey() + ": " + it.getValue())
            .toList());

    try (EmbeddedKafka kafka = new EmbeddedKafka()) {
      ExamplesIT.produceAvro(kafka);
      Path table = project.resolve("events");
      try (Server job =
          new Server(
              project.resolve("log"),
              Map.of(
                  "FLINK_CONF_DIR",
                  project.toString(),
                  "FLINK_LOG_DIR",
                  project.toString(),
                  "JVM_ARGS",
                  "--add-opens=java.base/java.util=ALL-UNNAMED"),
              flink + "/bin/flink",
              "run",
              "--target=local",
              "--class=" + AvroToLake.class.getName(),
              project.resolve("target/my-job-1.jar"),
              kafka.bootstrapServers(),
              "avro",
              table)) {
        job.awaitReady(() -> ApacheIceberg.rows(table).size() >= 2);
      }
      assertThat(ApacheIceberg.ids(table)).containsExactlyInAnyOrder(1L, 2L);
    }
  }
}
