package dev.firn.e2e;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** The chaos run's jobs, submitted and stopped as an operator would. */
final class ChaosJobs {
  enum Job {
    /** The topic {@code events} into the tables {@code events} and {@code quarantine}. */
    INGEST,
    /** The topic {@code orders} into the table {@code orders}. */
    UPSERT,
    /** A stream of {@code events} into {@code events_copy}. */
    READER,
    /** The changelog of {@code orders} into {@code totals}. */
    CHANGELOG,
    COMPACTION
  }

  private record Running(ClusterJob job, int parallelism) {}

  private static final String UPSERT =
      """
      CREATE TEMPORARY TABLE changes (id BIGINT PRIMARY KEY NOT ENFORCED, country STRING NOT NULL, cents BIGINT) WITH (
        'connector' = 'kafka', 'topic' = 'orders', 'properties.bootstrap.servers' = 'kafka:9092',
        'scan.startup.mode' = 'earliest-offset', 'format' = 'debezium-json');
      CREATE TABLE IF NOT EXISTS orders (id BIGINT PRIMARY KEY NOT ENFORCED, country STRING NOT NULL, cents BIGINT)
        PARTITIONED BY (country);
      INSERT INTO orders SELECT * FROM changes;
      """;
  private static final String READER =
      """
      CREATE TABLE IF NOT EXISTS events_copy (id BIGINT, ts TIMESTAMP_LTZ(6), url STRING) WITH ('partitioning' = 'day(ts)');
      INSERT INTO events_copy SELECT id, ts, url FROM events /*+ OPTIONS('streaming' = 'true', 'consumer-id' = 'copy') */;
      """;
  private static final String CHANGELOG =
      """
      CREATE TABLE IF NOT EXISTS totals (country STRING PRIMARY KEY NOT ENFORCED, orders BIGINT, cents BIGINT);
      INSERT INTO totals SELECT country, COUNT(*), SUM(cents)
      FROM orders /*+ OPTIONS('streaming' = 'true', 'consumer-id' = 'totals') */ GROUP BY country;
      """;

  private final FlinkCluster flink;
  private final Path directory;
  private final Map<Job, Running> running = new LinkedHashMap<>();

  ChaosJobs(FlinkCluster flink, Path directory) throws Exception {
    this.flink = flink;
    this.directory = directory;
    for (Job job : Job.values()) {
      submit(job, 2, Optional.empty());
    }
  }

  /** Returns the new parallelism, which is another of 1 to 3. */
  int rescale(Job job, Random random) throws Exception {
    int parallelism = (running.get(job).parallelism() + random.nextInt(2)) % 3 + 1;
    if (job == Job.COMPACTION) {
      cancel(job);
      submit(job, parallelism, Optional.empty());
    } else {
      submit(job, parallelism, Optional.of(stop(job)));
    }
    return parallelism;
  }

  void cancel(Job job) throws IOException {
    running.get(job).job().cancel();
  }

  /** Returns the savepoint. */
  String stop(Job job) {
    return running.get(job).job().stop(directory.resolve("savepoints"));
  }

  boolean allRun() throws IOException {
    boolean all = true;
    for (Running each : running.values()) {
      all &= each.job().runs();
    }
    return all;
  }

  private void submit(Job job, int parallelism, Optional<String> savepoint) throws Exception {
    List<ClusterJob> submitted =
        switch (job) {
          case INGEST ->
              jar(
                  parallelism,
                  savepoint,
                  "/opt/firn/ingest.jar --bootstrap-servers kafka:9092 --topic events --table chaos.events"
                      + " --partitioning hour(ts) --metadata partition,offset --quarantine chaos.quarantine");
          case UPSERT -> sql(parallelism, savepoint, UPSERT);
          case READER -> sql(parallelism, savepoint, READER);
          case CHANGELOG -> sql(parallelism, savepoint, CHANGELOG);
          case COMPACTION ->
              jar(
                  parallelism,
                  savepoint,
                  "/opt/firn/compaction.jar --namespace chaos --interval 15s --expire-older-than 1min");
        };
    running.put(job, new Running(submitted.get(0), parallelism));
  }

  private List<ClusterJob> jar(int parallelism, Optional<String> savepoint, String jarAndFlags)
      throws Exception {
    return ClusterJob.in(
        flink,
        flink.run(
            Programs.words(
                List.of("bin/flink", "run", "--detached", "--parallelism", parallelism),
                savepoint.map(location -> List.of("--fromSavepoint", location)).orElse(List.of()),
                List.of(jarAndFlags.split(" ")),
                List.of("--catalog", "/opt/firn/catalog.properties"))));
  }

  private List<ClusterJob> sql(int parallelism, Optional<String> savepoint, String statements)
      throws Exception {
    String script =
        """
        SET 'parallelism.default' = '%d';
        CREATE CATALOG lake WITH ('type' = 'firn', 'catalog-type' = 'rest', 'uri' = 'http://catalog:8181',
          's3.endpoint' = 'http://minio:9000', 's3.path-style-access' = 'true');
        USE lake.chaos;
        """
                .formatted(parallelism)
            + savepoint.map("SET 'execution.state-recovery.path' = '%s';\n"::formatted).orElse("")
            + statements;
    return flink.sql(script);
  }
}
