package dev.firn.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.TableResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Planning changes nothing, and a declared table is created when its job starts. */
@ExtendWith(SharedCluster.class)
class PlanningTest {
  @TempDir Path lake;
  @TempDir Path plans;

  @ParameterizedTest
  @ValueSource(strings = {"directory", "jdbc"})
  void aDeclarationCanBeCorrectedAfterItHasBeenExplained(String catalog) throws Exception {
    Sql sql = Sql.session("execution.runtime-mode", "batch");
    String place = " WITH ('connector' = 'firn', 'warehouse' = '" + lake + "'" + options(catalog);
    sql.run("CREATE TABLE t (id INT, c STRING) PARTITIONED BY (c)" + place + ")");
    Map<Path, Integer> before = contents();

    sql.run(
        "EXPLAIN INSERT INTO t VALUES (1, 'a')",
        "EXPLAIN INSERT OVERWRITE t PARTITION (c = 'a') VALUES (1)",
        "EXPLAIN CREATE TABLE u" + place + ") AS SELECT 1 AS id",
        "COMPILE PLAN '" + plans.resolve("plan.json") + "' FOR INSERT INTO t VALUES (1, 'a')");
    assertThat(
            sql.env()
                .sqlQuery("VALUES (1, 'a')")
                .insertInto("t")
                .explain(ExplainDetail.JSON_EXECUTION_PLAN))
        .contains("Table committer");
    assertThat(contents()).isEqualTo(before);

    sql.run(
        "DROP TABLE t",
        "CREATE TABLE t (id BIGINT, c STRING)" + place + ", 'partitioning' = 'bucket(2, id)')",
        "INSERT INTO t VALUES (1, 'a'), (3, 'b')");
    assertThat(sql.query("SELECT * FROM t")).containsExactly("1, a", "3, b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"directory", "jdbc"})
  void planningLeavesACatalogAsItIs(String catalog) throws Exception {
    Sql sql = Sql.lake(lake, options(catalog));
    sql.run(
        "CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, c STRING) PARTITIONED BY (c)",
        "INSERT INTO t VALUES (1, 'a'), (2, 'a')");
    Map<Path, Integer> before = contents();

    sql.run(
        "EXPLAIN CREATE TABLE `default`.u WITH ('sort-order' = 'id') AS SELECT * FROM t",
        "EXPLAIN REPLACE TABLE t AS SELECT c AS other FROM t",
        "EXPLAIN CREATE OR REPLACE TABLE u AS SELECT * FROM t",
        "EXPLAIN INSERT INTO t /*+ OPTIONS('branch' = 'new') */ VALUES (1, 'b')",
        "EXPLAIN INSERT OVERWRITE t VALUES (1, 'b')",
        "COMPILE PLAN '" + plans.resolve("plan.json") + "' FOR INSERT INTO t SELECT * FROM t");
    Sql.lake(lake, options(catalog), "execution.runtime-mode", "streaming")
        .env()
        .sqlQuery("SELECT * FROM t /*+ OPTIONS('streaming' = 'true', 'consumer-id' = 'c') */")
        .explain();
    assertThat(sql.env().explainSql("DELETE FROM t WHERE id = 1")).contains("_pos");
    assertThat(sql.env().explainSql("UPDATE t SET c = 'b'")).contains("_pos");
    // These need no job, so Flink has no plan to show. It finds that out by asking the sink.
    for (String change :
        List.of("DELETE FROM t", "DELETE FROM t WHERE c = 'a'", "TRUNCATE TABLE t")) {
      assertThatThrownBy(() -> sql.env().explainSql(change));
      assertThatThrownBy(() -> sql.env().compilePlanSql(change));
    }

    assertThat(contents()).isEqualTo(before);
  }

  @Test
  void aCompiledPlanAndAnOverwriteCreateTheirTablesWhenTheyRun() throws Exception {
    Sql sql = Sql.session("execution.runtime-mode", "batch");
    sql.declare("t (id BIGINT)", lake.resolve("t"), "");
    sql.declare("u (id BIGINT, c STRING) PARTITIONED BY (c)", lake.resolve("u"), "");
    String plan = "'" + plans.resolve("plan.json") + "'";

    sql.run(
        "COMPILE PLAN " + plan + " FOR INSERT INTO t VALUES (1)",
        "EXECUTE PLAN " + plan,
        "INSERT OVERWRITE u PARTITION (c = 'a') VALUES (2)");

    assertThat(ApacheIceberg.ids(lake.resolve("t"))).containsExactly(1L);
    assertThat(ApacheIceberg.rows(lake.resolve("u"))).containsExactly(List.of(2L, "a"));
  }

  @Test
  void twoSinksThatRaceToCreateATableShareIt() throws Exception {
    Sql sql = Sql.session("execution.checkpointing.interval", "100ms");
    String partitioning = ", 'partitioning' = 'c'";
    sql.declare("t (id BIGINT, c STRING, n BIGINT)", lake, partitioning);
    sql.declare("reordered (n BIGINT, c STRING, id BIGINT)", lake, partitioning);

    TableResult both =
        sql.env()
            .createStatementSet()
            .addInsertSql("INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20)")
            .addInsertSql("INSERT INTO reordered VALUES (30, 'a', 3), (40, 'b', 4)")
            .execute();
    both.await();

    assertThat(sql.query("SELECT * FROM t"))
        .containsExactly("1, a, 10", "2, b, 20", "3, a, 30", "4, b, 40");
  }

  private String options(String catalog) {
    return catalog.equals("jdbc")
        ? ", 'catalog-type' = 'jdbc', 'uri' = 'jdbc:sqlite:" + lake.resolve("catalog.db") + "'"
        : ", 'catalog-type' = 'directory'";
  }

  /** Every directory and file, with a hash of its bytes. */
  private Map<Path, Integer> contents() throws IOException {
    Map<Path, Integer> contents = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(lake)) {
      for (Path path : paths.toList()) {
        contents.put(path, Files.isDirectory(path) ? 0 : Arrays.hashCode(Files.readAllBytes(path)));
      }
    }
    return contents;
  }
}
