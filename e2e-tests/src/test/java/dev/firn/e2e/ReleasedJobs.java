package dev.firn.e2e;

import static org.awaitility.Awaitility.await;

import dev.firn.ingest.IngestJob;
import dev.firn.sink.FirnSink;
import dev.firn.source.FirnSource;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.FixedDirectory;
import dev.firn.testing.SharedCluster;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;

/**
 * Jobs as a user of a release has written them, with the public API alone. Run {@link #main} on
 * that release's class path to record their tables and savepoints for {@link UpgradeTest}.
 */
final class ReleasedJobs {
  static final Path PLACE = Path.of("/tmp/firn-release");
  static final int ROWS = 600;

  /** The rows that the DataStream jobs have read. */
  static final AtomicInteger READ = new AtomicInteger();

  /** Slows them down, so that a savepoint falls within a file. */
  private static volatile boolean isRecording;

  private ReleasedJobs() {}

  static Path table(String name) {
    return PLACE.resolve("warehouse/db/" + name);
  }

  /** The job goes on from the savepoint of its name, once that has been recorded. */
  private static Configuration settings(String job) {
    Configuration settings = SharedCluster.checkpointing(0);
    settings.setString("parallelism.default", "1");
    if (!isRecording) {
      settings.setString("execution.state-recovery.path", PLACE.resolve(job).toString());
    }
    return settings;
  }

  private static TableEnvironment session(Configuration settings) {
    TableEnvironment sql = TableEnvironment.create(settings);
    sql.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'firn', 'warehouse' = '"
            + PLACE.resolve("warehouse")
            + "')");
    sql.executeSql("USE CATALOG lake");
    sql.executeSql("CREATE DATABASE IF NOT EXISTS db");
    sql.executeSql("USE db");
    return sql;
  }

  static void batch(String... statements) throws Exception {
    Configuration settings = new Configuration();
    settings.setString("execution.runtime-mode", "batch");
    settings.setString("parallelism.default", "1");
    TableEnvironment sql = session(settings);
    for (String statement : statements) {
      sql.executeSql(statement).await();
    }
  }

  static JobClient reader() throws Exception {
    return log(
        "reader",
        FirnSource.forRowData(FirnTable.at(table("events").toString()))
            .option("consumer-id", "log"));
  }

  static JobClient changelog() throws Exception {
    return log(
        "changelog",
        FirnSource.forRowData(FirnTable.at(table("accounts").toString()))
            .option("start-tag", "before")
            .where("id >= 0 AND (id NOT IN (-1, -2) OR kind LIKE 'z%') AND kind IS NOT NULL"));
  }

  /** Appends each change to the table of the job's name, through a sink without a uid. */
  private static JobClient log(String job, FirnSource.Builder<RowData> source) throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(settings(job));
    if (isRecording) {
      // No checkpoint may commit rows after the savepoint, which would then be older than the
      // table.
      env.enableCheckpointing(Duration.ofDays(10_000).toMillis());
    }
    env.fromSource(
            source.streaming(true).monitorInterval(Duration.ofMillis(20)).build(),
            WatermarkStrategy.noWatermarks(),
            "source")
        .uid("source")
        .map(
            row -> {
              READ.incrementAndGet();
              if (isRecording) {
                LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
              }
              return Row.of(
                  row.getRowKind().shortString() + " " + row.getLong(0) + " " + row.getString(1));
            },
            Types.ROW(Types.STRING))
        .sinkTo(FirnSink.forRow(FirnTable.at(table(job).toString())).build());
    return env.executeAsync();
  }

  static JobClient totals(String... declarations) {
    TableEnvironment sql = session(settings("totals"));
    Stream.of(declarations).forEach(sql::executeSql);
    return sql.executeSql(
            "INSERT INTO totals SELECT kind, COUNT(*), CAST(SUM(id) AS DECIMAL(10, 2)) FROM events /*+ OPTIONS('streaming' = 'true', 'consumer-id' = 'totals', 'monitor-interval' = '20ms') */ WHERE id >= 0 GROUP BY kind, home")
        .getJobClient()
        .orElseThrow();
  }

  static void ingest() throws Exception {
    IngestJob.main(
        new String[] {
          "--file",
          PLACE.resolve("records.jsonl").toString(),
          "--table",
          table("records").toString(),
          "--parallelism",
          "1"
        });
  }

  private static void cancelWithSavepoint(JobClient job, String name) throws Exception {
    keep(job.triggerSavepoint(PLACE.toString(), SavepointFormatType.CANONICAL).get(), name);
    job.cancel().get();
  }

  private static void keep(String savepoint, String name) throws Exception {
    Files.move(Path.of(URI.create(savepoint)), PLACE.resolve(name));
  }

  /** Takes the directory for the recording. */
  public static void main(String[] args) throws Exception {
    // The shared cluster's threads would keep the process alive after a failure.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              thread.getThreadGroup().uncaughtException(thread, failure);
              System.exit(1);
            });
    isRecording = true;
    new SharedCluster().beforeAll(null);
    try (FixedDirectory place = new FixedDirectory(PLACE)) {
      batch(
          "CREATE TEMPORARY TABLE ids (id BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '"
              + ROWS
              + "', 'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '"
              + ROWS
              + "')",
          "CREATE TABLE events (id BIGINT, kind VARCHAR(5) NOT NULL, home ROW<city STRING NOT NULL>)",
          "CREATE TABLE accounts (id BIGINT PRIMARY KEY NOT ENFORCED, kind STRING)",
          "CREATE TABLE totals (kind VARCHAR(5) PRIMARY KEY NOT ENFORCED, n BIGINT, total DECIMAL(10, 2))",
          "CREATE TABLE reader (line STRING)",
          "CREATE TABLE changelog (line STRING)",
          "INSERT INTO events SELECT id, 'a', ROW('Oslo') FROM ids",
          "INSERT INTO accounts SELECT id, 'old' FROM ids",
          "CALL sys.create_tag(table_name => 'db.accounts', name => 'before')",
          "INSERT INTO accounts SELECT id, 'new' FROM ids");
      JobClient job = reader();
      await().until(() -> READ.get() > 20);
      cancelWithSavepoint(job, "reader");
      READ.set(0);
      job = changelog();
      await().until(() -> READ.get() > 20);
      cancelWithSavepoint(job, "changelog");
      job = totals();
      await().until(() -> ApacheIceberg.rows(table("totals")).toString().contains(ROWS + ","));
      keep(
          job.stopWithSavepoint(false, PLACE.toString(), SavepointFormatType.CANONICAL).get(),
          "totals");
      Files.writeString(PLACE.resolve("records.jsonl"), "{\"id\": 1}\n{\"id\": 2}\n");
      ingest();
      place.saveTo(Path.of(args[0]));
    }
    System.exit(0);
  }
}
