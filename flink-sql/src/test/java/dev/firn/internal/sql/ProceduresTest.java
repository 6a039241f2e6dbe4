package dev.firn.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.testing.RetainedSnapshots;
import dev.firn.testing.RunningJob;
import dev.firn.testing.SharedCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;

class ProceduresTest extends LakeTest {
  @Test
  void writeAuditPublish() throws Exception {
    sql.run(
        "CREATE TABLE t (id BIGINT)",
        "INSERT INTO t VALUES (1)",
        "INSERT INTO `t$branch_audit` VALUES (2)");
    assertThat(sql.query("SELECT * FROM `t$branch_audit`")).containsExactly("1", "2");
    assertRows("t", "1");

    sql.run("CALL sys.fast_forward('db.t', 'main', 'audit')");
    assertRows("t", "1", "2");

    sql.run("INSERT INTO t VALUES (3)", "INSERT INTO `t$branch_audit` VALUES (4)");
    sql.assertRefuses("CALL sys.fast_forward('db.t', 'main', 'audit')", "would be lost");
    sql.assertRefuses("CALL sys.drop_tag('db.t', 'audit')", "no tag 'audit'");
    sql.assertRefuses("CALL sys.drop_branch('db.t', 'main')", "cannot be dropped");
    sql.run("CALL sys.drop_branch('db.t', 'audit')");
    assertThat(iceberg("t").refs()).containsOnlyKeys("main");
  }

  @Test
  void aRollbackIsLoggedAtItsOwnTimeAndCanBeUndone() throws Exception {
    sql.run(
        "CREATE TABLE t (id BIGINT)",
        "INSERT INTO t VALUES (1)",
        "CALL sys.create_tag(table_name => 'db.t', name => 'good', max_age => '7d')",
        "INSERT INTO t VALUES (2)");
    long bad = snapshot("t");
    long before = System.currentTimeMillis();

    sql.run("CALL sys.rollback_to(table_name => 'db.t', tag => 'good')");

    assertRows("t", "1");
    assertThat(iceberg("t").history().get(2).timestampMillis()).isGreaterThanOrEqualTo(before);
    assertThat(sql.query("SELECT snapshot_id = " + bad + ", is_current_ancestor FROM `t$history`"))
        .containsExactly("false, true", "false, true", "true, false");
    assertThat(sql.query("SELECT name, type, max_reference_age_in_ms FROM `t$refs`"))
        .containsExactly("good, TAG, 604800000", "main, BRANCH, null");
    sql.assertRefuses(
        "CALL sys.create_tag(table_name => 'db.t', name => 'good', snapshot_id => " + bad + ")",
        "already has a tag");
    sql.assertRefuses(
        "CALL sys.rollback_to(table_name => 'db.t', snapshot_id => 7)", "no snapshot 7");
    sql.assertRefuses("CALL sys.rollback_to(table_name => 't', tag => 'good')", "database.table");

    sql.run(
        "CALL sys.rollback_to(table_name => 'db.t', snapshot_id => " + bad + ")",
        "CALL sys.drop_tag('db.t', 'good')");
    assertRows("t", "1", "2");
  }

  @Test
  void compactionAloneExpiresNothingAndOrphansGoWhenAsked() throws Exception {
    sql.run(
        "CREATE TABLE t (id BIGINT) WITH ('history.expire.max-snapshot-age-ms' = '0')",
        "INSERT INTO t VALUES (1)",
        "INSERT INTO t VALUES (2)");
    Path orphan = Files.createFile(path("t/data/stray.parquet"));
    RetainedSnapshots.age(path("t"), Duration.ofDays(5));

    assertThat(sql.query("CALL sys.compact(table_name => 'db.t')"))
        .containsExactly("Compacted 2 files into 1.");
    assertThat(sql.query("SELECT operation, summary['total-data-files'] FROM `t$snapshots`"))
        .containsExactly("append, 1", "append, 2", "replace, 1");
    assertThat(
            sql.query("SELECT SUM(added_files_count), SUM(deleted_files_count) FROM `t$manifests`"))
        .containsExactly("1, 2");
    assertThat(
            sql.query(
                "CALL sys.remove_orphan_files(table_name => 'db.t', older_than => '3d', dry_run => TRUE)"))
        .contains("Would delete 1 orphans.");
    assertThat(orphan).exists();
    sql.run("CALL sys.remove_orphan_files(table_name => 'db.t', older_than => '3d')");
    assertThat(orphan).doesNotExist();
    assertRows("t", "1", "2");
    assertThat(sql.query("SHOW PROCEDURES IN sys")).contains("compact", "adopt");
  }

  @Test
  void partitionsSayWhetherTheyAreCompleteAndReadersAndSinksCanBeRemoved() throws Exception {
    sql.run(
        "CREATE TABLE input (id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)",
        "CREATE TABLE t (id BIGINT, ts TIMESTAMP(3)) WITH ('partitioning' = 'hour(ts)')",
        "INSERT INTO input /*+ OPTIONS('write-parallelism' = '1') */ VALUES (1, TIMESTAMP '2026-03-01 07:30:00'), (2, TIMESTAMP '2026-03-01 08:30:00')");
    JobClient job =
        checkpointing("100ms", "parallelism.default", "1")
            .env()
            .executeSql(
                "INSERT INTO t SELECT * FROM input /*+ OPTIONS('streaming' = 'true', 'consumer-id' = 'copy') */")
            .getJobClient()
            .orElseThrow();
    // A checkpoint may fall between the two rows, so the first watermark is not enough.
    await()
        .until(
            () ->
                sql.query("SELECT event_time_watermark FROM `t$sinks`")
                    .contains("2026-03-01T08:30:00Z"));
    new RunningJob(SharedCluster.miniCluster(), job.getJobID()).cancel();

    assertThat(
            sql.query(
                "SELECT partition_name, record_count, file_count, is_complete FROM `t$partitions`"))
        .containsExactly("ts_hour=2026-03-01-07, 1, 1, true", "ts_hour=2026-03-01-08, 1, 1, false");
    assertThat(sql.query("SELECT event_time_watermark FROM `t$sinks`"))
        .containsExactly("2026-03-01T08:30:00Z");
    sql.run(
        "CALL sys.retire_sink('db.t', '"
            + sql.query("SELECT sink_id FROM `t$sinks`").get(0)
            + "')");
    assertThat(sql.query("SELECT * FROM `t$sinks`")).isEmpty();

    sql.run(
        "INSERT INTO input VALUES (3, CAST(NULL AS TIMESTAMP))",
        "CALL sys.reset_consumer(table_name => 'db.input', consumer_id => 'copy')");
    assertThat(sql.query("SELECT consumer_id, resumes, snapshot_id FROM `input$consumers`"))
        .containsExactly("copy, AFTER, " + snapshot("input"));
    sql.assertRefuses("CALL sys.drop_consumer('db.input', 'cpy')", "It has: [copy]");
    sql.run("CALL sys.drop_consumer('db.input', 'copy')");
    assertThat(iceberg("input").refs()).containsOnlyKeys("main");
  }
}
