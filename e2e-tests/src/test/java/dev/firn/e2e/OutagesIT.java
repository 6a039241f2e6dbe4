package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.internal.table.load.Table;
import dev.firn.source.FirnSource;
import dev.firn.table.FirnTable;
import dev.firn.testing.RunningJob;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.Warnings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs that may not restart, while a real catalog or store fails behind a gateway. */
@Tag("e2e")
@ExtendWith(SharedCluster.class)
class OutagesIT {
  private static final Queue<Long> SEEN = new ConcurrentLinkedQueue<>();
  private final RestServer server = RestServer.shared();

  @TempDir Path directory;
  private final String database =
      "db" + Long.toUnsignedString(UUID.randomUUID().getLeastSignificantBits());
  private Gateway catalog;
  private Gateway store;

  @BeforeEach
  void startGateways() throws Exception {
    SEEN.clear();
    catalog = new Gateway(server.uri);
    store = new Gateway(Minio.endpoint());
  }

  @AfterEach
  void stopGateways() {
    catalog.close();
    store.close();
  }

  private Table create() throws Exception {
    return Lake.of(Minio.options(), "catalog-type", "rest", "uri", server.uri)
        .create(database + ".t");
  }

  private Lake behindGateways() {
    return Lake.of(
        Minio.options(store.uri),
        "catalog-type",
        "rest",
        "uri",
        catalog.uri,
        "s3.retry.num-retries",
        "1");
  }

  private FirnTable table(Lake lake) {
    return FirnTable.of(
        Lake.of(lake.options(), "catalog-database", database, "catalog-table", "t").options());
  }

  private RunningJob follow(Lake lake, String outageTimeout) throws Exception {
    StreamExecutionEnvironment env =
        new StreamExecutionEnvironment(SharedCluster.checkpointing(0)).setParallelism(1);
    env.fromSource(
            FirnSource.forRowData(table(lake))
                .streaming(true)
                .monitorInterval(Duration.ofMillis(20))
                .option("outage-timeout", outageTimeout)
                .build(),
            WatermarkStrategy.noWatermarks(),
            "table")
        .filter(row -> SEEN.add(row.getLong(0)))
        .sinkTo(new DiscardingSink<>());
    return RunningJob.submit(env, null);
  }

  /** Answers 503 to this many of the requests that match, and counts them down. */
  private static AtomicInteger fail(
      Gateway gateway, int times, Predicate<Gateway.Request> matches) {
    AtomicInteger left = new AtomicInteger(times);
    gateway.handler =
        request ->
            matches.test(request) && left.getAndUpdate(n -> Math.max(0, n - 1)) > 0
                ? Gateway.Answer.of(503, "")
                : gateway.forward(request);
    return left;
  }

  @Test
  void aStreamOutlastsACatalogThatItsClientHasGivenUpOn() throws Exception {
    Table table = create();
    Lake.append(table, 1);
    RunningJob job = follow(behindGateways(), "5min");
    await().until(() -> SEEN.contains(1L));

    // The client itself makes seven attempts.
    AtomicInteger left = fail(catalog, 8, request -> true);
    await().until(() -> left.get() == 0);
    Lake.append(table, 2);

    await().until(() -> SEEN.contains(2L));
    assertThat(SEEN).containsExactly(1L, 2L);
    job.cancel();
  }

  @ParameterizedTest
  @ValueSource(strings = {".avro", ".parquet"})
  void aStreamOutlastsAStoreThatItsClientHasGivenUpOn(String files) throws Exception {
    Table table = create();
    RunningJob job = follow(behindGateways(), "5min");
    AtomicInteger left = fail(store, 6, request -> request.target.endsWith(files));
    Lake.append(table, 1, 2);

    await().until(() -> SEEN.contains(2L));
    assertThat(left).hasValue(0);
    assertThat(SEEN).containsExactly(1L, 2L);
    job.cancel();
  }

  @Test
  void anOutagePastTheTimeoutFailsTheJobWithItsCause() throws Exception {
    Lake.append(create(), 1);
    fail(store, Integer.MAX_VALUE, request -> request.target.endsWith(".parquet"));

    assertThat(follow(behindGateways(), "200ms").failure())
        .contains("Gave up a read of s3://", "'outage-timeout'", "503");
  }

  @Test
  void aStreamOutlastsADatabaseThatRefusesConnections() throws Exception {
    Path folder = Files.createDirectory(directory.resolve("database"));
    Path link = Files.createSymbolicLink(directory.resolve("link"), folder);
    Lake lake =
        Lake.of(
            Map.of(),
            "catalog-type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + link.resolve("catalog.db"),
            "warehouse",
            directory.resolve("lake").toString());
    Table table = lake.create(database + ".t");
    Lake.append(table, 1);
    RunningJob job = follow(lake, "5min");
    await().until(() -> SEEN.contains(1L));

    try (Warnings log = new Warnings()) {
      Files.delete(link);
      await()
          .until(
              () ->
                  log.text()
                      .contains("WARN dev.firn.internal.table.retry.Backoff - Retrying a read of"));
    }
    Files.createSymbolicLink(link, folder);
    Lake.append(table, 2);

    await().until(() -> SEEN.contains(2L));
    assertThat(SEEN).containsExactly(1L, 2L);
    job.cancel();
  }
}
