package dev.firn.internal.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedCluster.class)
class StoredSecretsTest {
  @TempDir Path warehouse;

  @Test
  void noStatementStoresASecret() throws Exception {
    Sql sql = Sql.lake(warehouse, "");
    sql.run("CREATE TABLE t (id BIGINT)", "CREATE VIEW v AS SELECT * FROM t");
    sql.run(
        "CREATE TEMPORARY TABLE other (id BIGINT) WITH ('connector' = 'firn', 'path' = '"
            + warehouse.resolve("db/t")
            + "')");
    String hinted = "SELECT * FROM other /*+ OPTIONS('s3.secret-access-key' = 'hunter2') */";

    for (String statement :
        List.of(
            "CREATE TABLE u (id INT) WITH ('property.s3.secret-access-key' = 'hunter2')",
            "CREATE TABLE u (id INT) WITH ('property.header.Authorization' = 'hunter2')",
            "CREATE TABLE u (id INT) WITH ('property.origin' = 'postgres://me:hunter2@db/x')",
            "CREATE TABLE u (id INT) WITH ('write.data.path' = 's3://me:hunter2@bucket/x')",
            "CREATE TABLE u (id INT) WITH ('snapshot-property.token' = 'hunter2')",
            "CREATE TABLE u (id INT) COMMENT 'From jdbc:postgresql://db/x?password=hunter2'",
            "CREATE TABLE u WITH ('property.token' = 'hunter2') AS SELECT * FROM t",
            "REPLACE TABLE t WITH ('property.token' = 'hunter2') AS SELECT 1 AS id",
            "ALTER TABLE t SET ('property.jdbc.password' = 'hunter2')",
            "INSERT INTO t /*+ OPTIONS('snapshot-property.password' = 'hunter2') */ VALUES (1)",
            "CREATE DATABASE d WITH ('s3.secret-access-key' = 'hunter2')",
            "ALTER DATABASE db SET ('credential' = 'hunter2')",
            "CREATE VIEW w AS " + hinted,
            "CREATE VIEW w AS " + hinted.replace("'s3.secret-access-key'", "`s3.session-token`"),
            "ALTER VIEW v AS " + hinted)) {
      sql.assertRefuses(statement, "looks like a secret");
    }

    try (Stream<Path> files = Files.walk(warehouse)) {
      assertThat(files.filter(Files::isRegularFile))
          .isNotEmpty()
          .allSatisfy(file -> assertThat(file).content(ISO_8859_1).doesNotContain("hunter2"));
    }
  }

  @Test
  void aColumnMayHaveTheNameOfASecret() throws Exception {
    Sql sql = Sql.lake(warehouse, "");

    sql.run(
        "CREATE TABLE t (`password` STRING) WITH ('write.metadata.metrics.column.password' = 'none', 'property.has-secrets' = 'true')",
        "CREATE VIEW v AS SELECT '/*+' AS c FROM t /*+ OPTIONS('scan.parallelism' = '1') */ WHERE `password` = 'empty'");

    assertThat(sql.query("SHOW TABLES")).containsExactly("t", "v");
  }

  @Test
  void aTableThatHasOneTakesCommitsAndCanBeRidOfIt() throws Exception {
    Sql sql = Sql.lake(warehouse, "");
    sql.run("CREATE TABLE t (id BIGINT)");
    Table table = ApacheIceberg.load(warehouse.resolve("db/t"));
    table
        .updateProperties()
        .set("s3.secret-access-key", "hunter2")
        .set("firn.sql.option.snapshot-property.token", "hunter2")
        .commit();

    sql.run(
        "INSERT INTO t VALUES (1)",
        "ALTER TABLE t SET ('property.owner' = 'me')",
        "ALTER TABLE t RESET ('property.s3.secret-access-key', 'snapshot-property.token')");

    table.refresh();
    assertThat(table.properties()).containsEntry("owner", "me").doesNotContainValue("hunter2");
    assertThat(table.currentSnapshot().summary()).doesNotContainValue("hunter2");
  }
}
