package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.demo.EmbeddedKafka;
import dev.firn.internal.flink.options.Flags;
import dev.firn.internal.ingest.job.Ingest;
import dev.firn.internal.ingest.job.IngestFlags;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.retry.RetryPolicy;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RunningJob;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.FileRecords;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * The ingest job on a real broker whose topics are deleted, and whose logs are cut on disk. Each
 * topic has one partition, and goes into a table of its name.
 */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class KafkaLossIT {
  private static final String OFFSETS = "firn.ingest.offsets.default";
  private static EmbeddedKafka kafka;

  @TempDir Path directory;

  /** Stalls consumers at a record of its topic, so that a log can change and grow behind them. */
  public static final class Stall implements ConsumerInterceptor<byte[], byte[]> {
    static final String TOPIC = "stall";
    static final AtomicInteger stalled = new AtomicInteger();
    static volatile CompletableFuture<Void> end = CompletableFuture.completedFuture(null);

    static void begin(int consumers) throws Exception {
      stalled.set(0);
      end = new CompletableFuture<>();
      signal();
      await().until(() -> stalled.get() == consumers);
    }

    /** Always the same tombstone. */
    static void signal() throws Exception {
      send(List.of(new ProducerRecord<byte[], byte[]>(TOPIC, 0, 1L, null, null)));
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      if (records.records(TOPIC).iterator().hasNext()) {
        stalled.incrementAndGet();
        end.join();
      }
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  @BeforeAll
  static void startKafka() throws Exception {
    kafka =
        new EmbeddedKafka(
            Map.of(
                "auto.create.topics.enable", "false",
                "broker.heartbeat.interval.ms", "100",
                "broker.session.timeout.ms", "6000",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1",
                "transaction.state.log.num.partitions", "1",
                "log.cleaner.backoff.ms", "100",
                "log.retention.ms", "-1"));
    create(Stall.TOPIC, Map.of());
  }

  @AfterAll
  static void stopKafka() throws IOException {
    kafka.close();
  }

  @AfterEach
  void endStall() {
    Stall.end.complete(null);
  }

  @Test
  void aTopicThatIsCreatedAnewUnderARunningJob() throws Exception {
    create("anew", Map.of());
    send("anew", 0, 5);
    RunningJob job = run("anew", 5);

    Stall.begin(1);
    delete("anew");
    create("anew", Map.of());
    send("anew", 100, 108);
    Stall.end.complete(null);

    assertThat(job.failure())
        .contains("topic anew, partition 0 belongs to a topic that has been deleted and recreated");
    assertIds("anew", 0, 5);
    acceptLoss("anew", "belongs to a topic that has been deleted and recreated");
    assertIds("anew", 0, 5, 100, 108);
  }

  @Test
  void logsThatAreCutBackAndGrowAgainInALaterEpoch() throws Exception {
    List<String> cut = List.of("stopped", "running", "unread");
    for (String topic : cut) {
      create(topic, Map.of());
      send(topic, 0, 10);
    }
    create("whole", Map.of());
    send("whole", 0, 10);
    once("stopped");
    job("unread", "--start=latest");
    RunningJob running = run("running", 10);
    run("whole", 10);

    Stall.begin(2);
    kafka.restart(
        logs -> {
          for (String topic : cut) {
            cut(logs.resolve(topic + "-0"), 5);
          }
        });
    // With timestamps that are older than those before, so that only the epoch shows the cut.
    for (String topic : cut) {
      send(LongStream.range(100, 108).mapToObj(id -> record(topic, null, 1L, id)).toList());
    }
    send("whole", 10, 12);
    Stall.end.complete(null);

    assertThat(running.failure()).contains("topic running, partition 0 has been truncated");
    assertIds("running", 0, 10);
    for (String topic : cut) {
      acceptLoss(topic, "truncated to offset 5 or less, and the table has it up to 10");
    }
    assertIds("stopped", 0, 10, 100, 108);
    assertIds("running", 0, 10, 100, 108);
    assertIds("unread", 100, 108);
    await().untilAsserted(() -> assertIds("whole", 0, 12));
  }

  @Test
  void aBrokerThatIsRestoredIntoTheSameEpochOrAnEarlierOne() throws Exception {
    Path backup = directory.resolve("backup");
    create("intact", Map.of());
    send("intact", 0, 2);
    create("restored", Map.of());
    send("restored", 0, 5);
    kafka.restart(logs -> FileUtils.copyDirectory(logs.toFile(), backup.toFile()));
    send("restored", 5, 10);
    RunningJob job = run("restored", 10);
    int epoch = epochOfLastRecord("restored");

    Stall.begin(1);
    restore(backup);
    send("restored", 100, 108);
    // The restore has taken the signal too, which would be a second loss.
    Stall.signal();
    Stall.end.complete(null);

    assertThat(job.failure()).contains("topic restored, partition 0 has been truncated");
    assertIds("restored", 0, 10);
    acceptLoss("restored", "truncated to offset 5 or less");
    assertIds("restored", 0, 10, 100, 108);
    assertThat(epochOfLastRecord("restored")).isEqualTo(epoch);

    kafka.restart(logs -> {});
    send("restored", 108, 109);
    once("restored");
    assertThat(epochOfLastRecord("restored")).isGreaterThan(epoch);
    StreamExecutionEnvironment plannedInTime = job("restored");
    // A consumer that finds no broker forgets its epochs, but one that is held up misses the
    // outage.
    StreamExecutionEnvironment losesNothing =
        job(
            "intact",
            "--kafka-property=metadata.recovery.strategy=none",
            "--kafka-property=partition.discovery.interval.ms=200");
    losesNothing.configure(SharedCluster.checkpointing(1));
    RunningJob intact = RunningJob.submit(losesNothing, null);
    await().untilAsserted(() -> assertIds("intact", 0, 2));
    restore(backup);
    send("restored", 200, 210);
    send("intact", 2, 4);

    await().untilAsserted(() -> assertIds("intact", 0, 4));
    intact.cancel();
    assertThat(RunningJob.submit(plannedInTime, null).failure()).contains("truncated to offset 5");
    acceptLoss("restored", "truncated to offset 5 or less");
    assertIds("restored", 0, 10, 100, 109, 200, 210);
  }

  @Test
  void transactionsNeitherHoldUpOnceNorCountAsALoss() throws Exception {
    create("txn", Map.of());
    try (KafkaProducer<byte[], byte[]> producer = producer(Map.of("transactional.id", "t"))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(record("txn", null, null, 0)).get();
      producer.commitTransaction();
      producer.beginTransaction();
      producer.send(record("txn", null, null, -1)).get();
      send("txn", 1, 2);

      once("txn");
      assertIds("txn", 0, 1);

      producer.abortTransaction();
    }
    await().until(() -> end("txn") == 5);
    await()
        .untilAsserted(
            () -> {
              once("txn");
              assertThat(offsets("txn").at("/offsets/0").asLong()).isEqualTo(5);
            });
    trim("txn", 5);
    send("txn", 2, 3);

    once("txn");
    assertIds("txn", 0, 3);
  }

  @Test
  void compactionOfTheLastRecordIsNoLoss() throws Exception {
    create(
        "compact",
        Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
    send(List.of(record("compact", "a", 10L, 0), record("compact", "b", 20L, 1)));
    once("compact");
    send(List.of(record("compact", "b", 30L, 2), record("compact", "c", 40L, 3)));
    await().until(() -> offsetAtOrAfter("compact", 1) == 2);

    once("compact");

    assertIds("compact", 0, 4);
  }

  @Test
  void offsetsWithoutEpochsOpenAndGetThem() throws Exception {
    create("old", Map.of());
    send("old", 0, 5);
    once("old");
    Table table = ApacheIceberg.load(directory.resolve("old"));
    Snapshot last = table.currentSnapshot();
    table
        .updateProperties()
        .set(
            OFFSETS,
            """
            {"snapshot-id":%d,"sequence-number":%d,"timestamp-ms":%d,\
            "run":"0b0e3f0c-5a53-4b0b-9d0e-3c1f6f1b7a11",\
            "topics":{"old":{"identity":"%s","offsets":{"0":5}},\
            "old-deleted":{"identity":"q1Sh-9_ISia_zwGINzRvyQ","offsets":{"0":3}}}}"""
                .formatted(
                    last.snapshotId(),
                    last.sequenceNumber(),
                    last.timestampMillis(),
                    offsets("old").get("identity").asText()))
        .commit();
    send("old", 5, 7);

    StreamExecutionEnvironment job = job("old", "--once", "--topic-pattern=old-.*");
    assertThat(offsets("old").at("/last-records/0/0").asLong()).isEqualTo(4);
    job.execute();
    assertIds("old", 0, 7);

    long removed = snapshotId("old");
    ApacheIceberg.load(directory.resolve("old"))
        .manageSnapshots()
        .rollbackTo(last.snapshotId())
        .commit();
    send("old", 7, 8);
    once("old", "--accept-skip=" + removed);
    assertIds("old", 0, 5, 7, 8);
  }

  @Test
  void aRereadLeavesOnlyWhatKafkaHasDroppedInTheQuarantine() throws Exception {
    Path bad = directory.resolve("bad");
    String quarantine = "--quarantine=" + bad;
    create("reread", Map.of());
    send("reread", 0, 1);
    once("reread", quarantine);
    long kept = snapshotId("reread");
    send(
        LongStream.range(1, 3)
            .mapToObj(
                id ->
                    new ProducerRecord<byte[], byte[]>(
                        "reread", ("{\"id\": " + id + ", \"x\": 1}").getBytes(UTF_8)))
            .toList());
    once("reread", quarantine, "--no-evolution");
    long removed = snapshotId("reread");
    ApacheIceberg.load(directory.resolve("reread")).manageSnapshots().rollbackTo(kept).commit();
    trim("reread", 2);

    once("reread", quarantine, "--accept-replay=" + removed, "--accept-loss=" + removed);

    assertIds("reread", 0, 1, 2, 3);
    assertThat(ApacheIceberg.records(bad)).map(row -> row.get("kafka_offset")).containsExactly(1L);
  }

  @Test
  void aPatternFromTheLatestRecordsMissesNoTopicThatComesOrGoes() throws Exception {
    String[] flags = {"--topic-pattern=p-.*", "--start=latest"};
    create("p", Map.of());
    job(
        "p",
        waiting -> {
          if (waiting.startsWith("Waiting")) {
            assertThatCode(() -> send("p", 0, 2)).doesNotThrowAnyException();
          }
        },
        flags);
    create("p-a", Map.of());
    send("p-a", 2, 4);
    once("p", flags);
    assertIds("p", 0, 4);

    delete("p-a");
    create("p-b", Map.of());
    send("p-b", 4, 7);
    trim("p-b", 1);
    String accept = "--accept-loss=" + snapshotId("p");
    assertThatThrownBy(() -> job("p", flags))
        .hasMessageContainingAll("topic p-a has been deleted", "offsets 0 to 0 of topic p-b");
    once("p", flags[0], accept);
    assertIds("p", 0, 4, 5, 7);
    assertThatCode(() -> job("p", flags)).doesNotThrowAnyException();
  }

  @Test
  void anOutageOfTheCatalogIsRiddenOutAtTheStartAndAtANewColumn() throws Exception {
    create("outage", Map.of());
    send("outage", 0, 1);
    try (RestServer server = new RestServer();
        Gateway gateway = new Gateway(server.uri)) {
      Lake lake = Lake.of(Minio.options(), "catalog-type", "rest", "uri", gateway.uri);
      StreamExecutionEnvironment env =
          StreamExecutionEnvironment.getExecutionEnvironment(SharedCluster.checkpointing(0));
      String[] flags = {
        "--topic=outage",
        "--table=db.t",
        "--catalog=" + lake.file(directory),
        "--bootstrap-servers=" + kafka.bootstrapServers(),
        "--parallelism=1"
      };
      Ingest.addTo(env, Flags.parse(new IngestFlags(), flags), line -> {});
      TableAddress address = lake.address("db.t");
      TableMetadata table = address.open().metadata();
      IngestTables tables =
          new IngestTables(
              "default", address, table.uuid(), RetryPolicy.of(table.properties()), null);
      // More than the REST client rides out by itself.
      AtomicInteger failures = new AtomicInteger(8);
      gateway.handler =
          request ->
              failures.getAndDecrement() > 0
                  ? Gateway.Answer.of(503, "")
                  : gateway.forward(request);
      Callable<List<List<?>>> rows =
          () ->
              ApacheIceberg.rows(
                  IcebergGenerics.read(server.backend.loadTable(TableIdentifier.parse("db.t"))));

      assertThat(tables.resume()).as("what the enumerator asks").hasSize(1);
      failures.set(4);
      RunningJob job = RunningJob.submit(env, null);
      await().until(rows, found -> found.size() == 1);
      failures.set(2);
      send(List.of(new ProducerRecord<>("outage", "{\"id\": 1, \"n\": true}".getBytes(UTF_8))));

      assertThat(await().until(rows, found -> found.size() == 2)).contains(List.of(1L, true));
      assertThat(failures).hasNegativeValue();
      job.cancel();
    }
  }

  private StreamExecutionEnvironment job(String topic, String... more) throws IOException {
    return job(topic, line -> {}, more);
  }

  private StreamExecutionEnvironment job(String topic, Consumer<String> progress, String... more)
      throws IOException {
    List<String> flags = new ArrayList<>(List.of(more));
    flags.addAll(
        List.of(
            "--topic=" + topic,
            "--table=" + directory.resolve(topic),
            "--bootstrap-servers=" + kafka.bootstrapServers(),
            "--parallelism=1"));
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(SharedCluster.checkpointing(0));
    Ingest.addTo(env, Flags.parse(new IngestFlags(), flags.toArray(String[]::new)), progress);
    return env;
  }

  private void once(String topic, String... more) throws Exception {
    job(topic, Stream.concat(Stream.of("--once"), Stream.of(more)).toArray(String[]::new))
        .execute();
  }

  /** Returns once the table has that many rows. */
  private RunningJob run(String topic, int rows) throws Exception {
    RunningJob job =
        RunningJob.submit(
            job(
                topic,
                "--topic=" + Stall.TOPIC,
                "--kafka-property=interceptor.classes=" + Stall.class.getName()),
            null);
    await().untilAsserted(() -> assertIds(topic, 0, rows));
    return job;
  }

  private void acceptLoss(String topic, String reason) throws Exception {
    long snapshotId = snapshotId(topic);
    assertThatThrownBy(() -> job(topic))
        .hasMessageContainingAll(reason, "--accept-loss " + snapshotId);
    once(topic, "--accept-loss=" + snapshotId);
  }

  /** Each pair of bounds is a range, without its end. */
  private void assertIds(String topic, long... bounds) {
    List<Long> expected = new ArrayList<>();
    for (int i = 0; i < bounds.length; i += 2) {
      LongStream.range(bounds[i], bounds[i + 1]).forEach(expected::add);
    }
    assertThat(ApacheIceberg.ids(directory.resolve(topic)))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private long snapshotId(String topic) {
    return ApacheIceberg.load(directory.resolve(topic)).currentSnapshot().snapshotId();
  }

  private JsonNode offsets(String topic) {
    return Json.parse(ApacheIceberg.load(directory.resolve(topic)).properties().get(OFFSETS))
        .at("/topics/" + topic);
  }

  private int epochOfLastRecord(String topic) {
    return offsets(topic).at("/last-records/0/1").intValue();
  }

  private static void restore(Path backup) throws IOException {
    kafka.restart(
        logs -> {
          FileUtils.cleanDirectory(logs.toFile());
          FileUtils.copyDirectory(backup.toFile(), logs.toFile());
        });
  }

  /** As a crash before a flush would. The broker builds the indexes anew. */
  private static void cut(Path partition, long offset) throws IOException {
    Path segment = partition.resolve("0".repeat(20) + ".log");
    int size;
    try (FileRecords records = FileRecords.open(segment.toFile(), false)) {
      size = records.searchForOffsetFromPosition(offset, 0).position;
    }
    try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
      file.truncate(size);
    }
    try (DirectoryStream<Path> derived = Files.newDirectoryStream(partition, "*{index,snapshot}")) {
      for (Path file : derived) {
        Files.delete(file);
      }
    }
  }

  private static Map<String, Object> settings(Map<String, Object> more) {
    Map<String, Object> all = new HashMap<>(more);
    all.put("bootstrap.servers", kafka.bootstrapServers());
    return all;
  }

  /** No client outlives a call, since none would follow a broker that is restored. */
  private static Admin admin() {
    return Admin.create(settings(Map.of()));
  }

  private static KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
    return new KafkaProducer<>(
        settings(more), new ByteArraySerializer(), new ByteArraySerializer());
  }

  private static void create(String topic, Map<String, String> config) throws Exception {
    try (Admin admin = admin()) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(config))).all().get();
    }
    await().ignoreExceptions().until(() -> end(topic) == 0);
  }

  private static void delete(String topic) throws Exception {
    try (Admin admin = admin()) {
      admin.deleteTopics(List.of(topic)).all().get();
      await().until(() -> !admin.listTopics().names().get().contains(topic));
    }
  }

  private static void trim(String topic, long before) throws Exception {
    try (Admin admin = admin()) {
      admin
          .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(before)))
          .all()
          .get();
    }
  }

  private static long end(String topic) throws Exception {
    TopicPartition partition = new TopicPartition(topic, 0);
    try (Admin admin = admin()) {
      return admin
          .listOffsets(Map.of(partition, OffsetSpec.latest()))
          .partitionResult(partition)
          .get()
          .offset();
    }
  }

  private static long offsetAtOrAfter(String topic, long offset) {
    TopicPartition partition = new TopicPartition(topic, 0);
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(
            settings(Map.of()), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(Set.of(partition));
      consumer.seek(partition, offset);
      return consumer.poll(Duration.ofSeconds(10)).records(partition).stream()
          .mapToLong(ConsumerRecord::offset)
          .findFirst()
          .orElse(-1);
    }
  }

  private static ProducerRecord<byte[], byte[]> record(
      String topic, String key, Long timestamp, long id) {
    return new ProducerRecord<>(
        topic,
        0,
        timestamp,
        key == null ? null : key.getBytes(UTF_8),
        ("{\"id\": " + id + "}").getBytes(UTF_8));
  }

  private static void send(String topic, long from, long to) throws Exception {
    send(LongStream.range(from, to).mapToObj(id -> record(topic, null, null, id)).toList());
  }

  /** Each record is a batch of its own, so that a log can be cut anywhere. */
  private static void send(List<ProducerRecord<byte[], byte[]>> records) throws Exception {
    try (KafkaProducer<byte[], byte[]> producer =
        producer(Map.of("enable.idempotence", false, "linger.ms", 0))) {
      for (ProducerRecord<byte[], byte[]> record : records) {
        producer.send(record).get();
      }
    }
  }
}
