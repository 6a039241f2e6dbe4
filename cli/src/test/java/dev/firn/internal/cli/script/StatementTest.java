package dev.firn.internal.cli.script;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatementTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO t VALUES (1, 'FROM s')",
        "CREATE OR REPLACE TABLE t AS SELECT 1 AS id",
        "INSERT INTO t SELECT a, b FROM (VALUES (1, 2)) v (a, b) GROUP BY a, b",
        "INSERT INTO t SELECT * FROM (SELECT 1) a, (VALUES (2)) b JOIN (VALUES (3)) c ON TRUE"
      })
  void literalsReadNoTable(String text) {
    assertThat(new Statement(text, 1).mayReadTable()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO t TABLE s",
        "EXECUTE PLAN 'plan.json'",
        "CREATE TABLE t AS TABLE s",
        "INSERT INTO t SELECT * FROM (SELECT * FROM s)",
        "INSERT INTO t SELECT * FROM (VALUES (1)) v (a), s",
        "INSERT INTO t SELECT * FROM (VALUES (1)) v (a) JOIN s ON a = b",
        "INSERT INTO t SELECT * FROM ((VALUES (1)) v (a) JOIN s ON a = b)",
        "INSERT INTO t SELECT * FROM (VALUES (1)) v (a) WHERE a IN (SELECT b FROM s)",
        "INSERT INTO t SELECT * FROM (VALUES (1)) UNION ALL SELECT * FROM s"
      })
  void aTableIsNeverOverlooked(String text) {
    assertThat(new Statement(text, 1).mayReadTable()).isTrue();
  }
}
