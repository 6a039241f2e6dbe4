package dev.firn.internal.cli;

import static dev.firn.internal.cli.Run.firn;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every secret here has "hunter" in it. */
class SqlSecretsTest {
  @TempDir Path directory;

  private Run sql(String script) throws IOException {
    Path file = directory.resolve("job.sql");
    return firn(
        "sql",
        "--verbose",
        "-f",
        Files.writeString(file, script.replace("$DIR", directory.toString())));
  }

  @Test
  void descriptionsShowAllButTheSecrets() throws IOException {
    Run run =
        sql(
            """
            SET 's3.secret-key' = 'hunter1';
            SET 'my.url' = 'https://me:hunter2@127.0.0.1/x';
            SET;
            CREATE CATALOG lake WITH (
              'type' = 'firn', 'catalog-type' = 'jdbc', 'uri' = 'jdbc:sqlite:$DIR/db', 'warehouse' = '$DIR/lake',
              'jdbc.user' = 'anna', 'jdbc.password' = 'hunter''3 hunter', 's3.access-key-id' = 'id', 's3.secret-access-key' = 'hunter4');
            SHOW CREATE CATALOG lake;
            DESCRIBE CATALOG EXTENDED lake;
            CREATE TABLE remote (id INT, token STRING) WITH (
              'connector' = 'firn', 'catalog-type' = 'rest', 'uri' = 'http://127.0.0.1:1/?api_key=hunter5',
              'header.Authorization' = 'Bearer hunter6', 'credential' = 'me:hunter7');
            SHOW CREATE TABLE remote;
            CREATE TABLE events (id INT) WITH (
              'connector' = 'kafka', 'topic' = 'events', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset',
              'properties.bootstrap.servers' = '127.0.0.1:1',
              'properties.sasl.jaas.config' = 'Plain required
                 username="me" password="hunter8";');
            SHOW CREATE TABLE events;
            CREATE VIEW hinted AS SELECT * FROM events /*+ OPTIONS('properties.ssl.key.password' = 'a, b=hunter9}]', 'topic' = 'other') */;
            SHOW CREATE VIEW hinted;
            EXPLAIN SELECT * FROM hinted;
            EXPLAIN JSON_EXECUTION_PLAN SELECT * FROM events /*+ OPTIONS('properties.sasl.jaas.config' = 'Plain required password="hunter10";') */;
            """);

    assertThat(run.exitCode()).as(run.err()).isZero();
    assertThat(run.out() + run.err()).doesNotContain("hunter");
    assertThat(run.out().replaceAll(" +", " "))
        .contains(
            "| my.url | https://me:***@127.0.0.1/x |",
            "'jdbc.password' = '***'",
            "'jdbc.user' = 'anna'",
            "| option:jdbc.password | *** |",
            "| option:jdbc.user | anna |",
            "'uri' = 'http://127.0.0.1:1/?api_key=***'",
            "'topic' = 'other'",
            "topic=other");
  }

  @Test
  void rowsAndNamesAreNeverAltered() throws IOException {
    Run run =
        sql(
            """
            SET 'execution.runtime-mode' = 'batch';
            CREATE TABLE hunter (id INT) WITH ('connector' = 'datagen', 'password' = 'hunter');
            SHOW TABLES;
            SELECT 'password' AS `key`, 'hunter ''token'' = ''x''' AS `value`;
            """);

    assertThat(run.lines().stream().map(line -> line.replaceAll(" +", " ")))
        .contains("| hunter |", "| password | hunter 'token' = 'x' |");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE CATALOG c WITH ('type' = 'none', 'credential' = 'hunter', 'uri' = 'http://a:hunter2@127.0.0.1:1')",
        "CREATE CATALOG c WITH ('type' = 'firn', 'jdbc.password' 'hunter\\ø')",
        "CREATE CATALOG c WITH ('type' = 'firn', 'jdbc.password' = hunter)",
        "CREATE CATALOG c WITH ('type' = 'firn', 'jdbc.password' = \"hunter\")",
        "CREATE CATALOG c WITH ('type' = 'firn', 'jdbc.password' = 'hunter' 'hunter2' x)",
        "SET 'fs.token' 'hunter'",
        "ADD JAR 'none://me:hunter@127.0.0.1/a.jar'",
        "CREATE TABLE t (a INT) WITH ('connector' = 'none', 'header.Authorization' = 'it''s hunter'); SELECT * FROM t",
        "CREATE TABLE t (a INT) WITH ('connector' = 'datagen'); SELECT * FROM t /*+ OPTIONS('credential' = 'hunter') */"
      })
  void failuresAndTheirStackTracesHaveNone(String script) throws IOException {
    Run run = sql(script);

    assertThat(run.exitCode()).isOne();
    assertThat(run.err())
        .contains("firn: ", "Caused by: org.apache.flink")
        .doesNotContain("hunter");
  }
}
