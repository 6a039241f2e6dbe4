package dev.firn.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SharedCluster.class)
class SqlConnectorTest {
  @TempDir Path path;

  @Test
  void anOutsideReaderSeesTheTransformsNoExtraColumnsAndPrunes() throws Exception {
    Sql sql = Sql.session();
    sql.declare(
        "t (id BIGINT COMMENT 'the key', ts TIMESTAMP(3), twice AS 2 * id, WATERMARK FOR ts AS ts)",
        path,
        ", 'partitioning' = 'day(ts), bucket(16, id)'");
    sql.run(
        "INSERT INTO t VALUES (1, TIMESTAMP '2024-03-01 23:59:59.999'), (2, TIMESTAMP '2024-03-02 00:00:00'), (34, TIMESTAMP '2024-03-02 12:00:00')");

    Table table = ApacheIceberg.load(path);
    assertThat(table.schema().columns())
        .extracting(Object::toString)
        .containsExactly("1: id: optional long (the key)", "2: ts: optional timestamp");
    assertThat(table.spec().fields())
        .extracting(field -> field.transform() + "(" + field.sourceId() + ")")
        .containsExactly("day(2)", "bucket[16](1)");
    assertThat(
            ApacheIceberg.files(table, Expressions.greaterThanOrEqual("ts", "2024-03-02T00:00:00")))
        .hasSize(2);
    assertThat(ApacheIceberg.files(table, Expressions.equal("id", 34)))
        .singleElement()
        .satisfies(file -> assertThat(file.location()).contains("ts_day=2024-03-02/id_bucket=3/"));
    assertThat(sql.query("SELECT twice FROM t WHERE ts >= TIMESTAMP '2024-03-02 00:00:00'"))
        .containsExactly("4", "68");
  }

  @ParameterizedTest
  @ValueSource(strings = {"streaming", "batch"})
  void everyTypeGoesInAndComesBack(String mode) throws Exception {
    Sql sql =
        Sql.session("execution.runtime-mode", mode, "table.local-time-zone", "Asia/Kathmandu");
    sql.declare(
        """
        t (a BOOLEAN, b TINYINT, c SMALLINT, d INT, e BIGINT NOT NULL, f FLOAT, g DOUBLE, h DECIMAL(5, 2), i DECIMAL(38, 10), j DATE, k TIME(0), l TIMESTAMP(3), m TIMESTAMP_LTZ(6),
           n CHAR(2), o STRING, p BINARY(2), q BYTES, r ARRAY<BYTES>, s MAP<STRING, ROW<x INT, y ARRAY<INT>>>)""",
        path,
        "");
    String values =
        """
        SELECT TRUE, CAST(-1 AS TINYINT), CAST(2 AS SMALLINT), 3, CAST(4 AS BIGINT), CAST(0.5 AS FLOAT), 1.5e0, 1.25, CAST(-7.5 AS DECIMAL(38, 10)), DATE '1969-12-31', TIME '00:00:02',
          TIMESTAMP '1970-01-01 00:00:00.003', CAST(TIMESTAMP '2000-01-01 05:45:00.000001' AS TIMESTAMP_LTZ(6)), 'ab', '日本', x'0102', x'ff', ARRAY[CAST(x'01' AS BYTES), CAST(x'0203' AS BYTES)],
          MAP['k', ROW(1, ARRAY[2, CAST(NULL AS INT)])]""";
    sql.run("INSERT INTO t " + values);
    sql.run("INSERT INTO t (e) VALUES (5)");

    Function<String, Bytes> hex = text -> Bytes.wrap(HexFormat.of().parseHex(text));
    assertThat(ApacheIceberg.rows(path))
        .hasSize(2)
        .contains(
            List.of(
                true,
                -1,
                2,
                3,
                4L,
                0.5f,
                1.5,
                new BigDecimal("1.25"),
                new BigDecimal("-7.5000000000"),
                -1,
                2_000_000L,
                3_000L,
                946_684_800_000_001L,
                "ab",
                "日本",
                hex.apply("0102"),
                hex.apply("ff"),
                List.of(hex.apply("01"), hex.apply("0203")),
                Map.of("k", List.of(1, Arrays.asList(2, null)))));
    assertThat(sql.query("SELECT * FROM t WHERE e = 4")).isEqualTo(sql.query(values));
    assertThat(sql.query("SELECT s['k'].y[1], o, e FROM t"))
        .containsExactly("2, 日本, 4", "null, null, 5");
    assertThat(sql.query("SELECT COUNT(*) FROM t")).contains("2");
  }

  @Test
  void aStreamingSelectFollowsInserts() throws Exception {
    Sql sql = Sql.session();
    sql.declare("t (id INT)", path, "");
    sql.run("INSERT INTO t VALUES (1)");
    try (CloseableIterator<Row> rows =
        sql.env()
            .executeSql(
                "SELECT * FROM t /*+ OPTIONS('streaming' = 'true', 'monitor-interval' = '10ms') */")
            .collect()) {
      assertThat(rows.next()).isEqualTo(Row.of(1));
      sql.run("INSERT INTO t VALUES (2)");
      assertThat(rows.next()).isEqualTo(Row.of(2));
    }
  }

  @Test
  void anEndlessInsertWithoutCheckpointsIsRefused() throws Exception {
    Sql sql = Sql.session();
    sql.declare("t (id INT)", path, "");
    sql.run("INSERT INTO t VALUES (1)");
    assertThatThrownBy(
            () -> sql.run("INSERT INTO t SELECT * FROM t /*+ OPTIONS('streaming' = 'true') */"))
        .hasStackTraceContaining("Set 'execution.checkpointing.interval'");
  }

  @Test
  void twoInsertsInOneJobCanShareATable() throws Exception {
    Sql sql = Sql.session("execution.checkpointing.interval", "100ms");
    sql.declare("t (id BIGINT)", path, "");
    sql.run(
        "EXECUTE STATEMENT SET BEGIN INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); INSERT INTO t /*+ OPTIONS('compression-codec' = 'gzip', 'uid-suffix' = 'gzip') */ VALUES (3); END");
    assertThat(ApacheIceberg.ids(path)).containsExactlyInAnyOrder(1L, 2L, 3L);
  }

  @Test
  void partitionedByMeansIdentityAndColumnsMatchByName() throws Exception {
    Sql sql = Sql.session();
    sql.declare(
        "t (id INT, kind STRING) PARTITIONED BY (kind)",
        path,
        ", 'partitioning' = 'bucket(2, id)', 'write.parquet.compression-codec' = 'none', 'write-parallelism' = '3'");
    sql.declare("reordered (kind STRING, id INT)", path, "");
    sql.run("INSERT INTO t PARTITION (kind = 'a') VALUES (1)");
    sql.run("INSERT INTO reordered VALUES ('b', 2)");

    assertThat(ApacheIceberg.load(path).spec().fields())
        .extracting(field -> field.name())
        .containsExactly("kind", "id_bucket");
    assertThat(ApacheIceberg.load(path).properties())
        .containsEntry("write.parquet.compression-codec", "uncompressed");
    assertThat(sql.query("SELECT * FROM reordered")).containsExactly("a, 1", "b, 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "(id INT, ts TIMESTAMP_LTZ(6), d DECIMAL(9, 2))|~~|column 'id' is declared as INT, but is BIGINT",
        "(id BIGINT, ts TIMESTAMP(6), d DECIMAL(9, 2))|~~|column 'ts' is declared as TIMESTAMP(6), but is TIMESTAMP_LTZ(6)",
        "(id BIGINT, ts TIMESTAMP_LTZ(6), d DECIMAL(9, 4))|~~|column 'd' is declared as DECIMAL(9, 4), but is DECIMAL(9, 2)",
        "(id BIGINT, ts TIMESTAMP_LTZ(6), e DECIMAL(9, 2))|~~|column 'e' is not in the table, which has id, ts, d; column 'd' of type DECIMAL(9, 2) is not declared",
        "(id BIGINT, ts TIMESTAMP_LTZ(6), d DECIMAL(9, 2))|, 'partitioning' = 'hour(ts)'|the partitioning is declared as 'hour(ts)', but is 'day(ts)'",
        "(id BIGINT, ts TIMESTAMP_LTZ(6), d DECIMAL(9, 2))|, 'gc.enabled' = 'false'|the property 'gc.enabled' is declared as 'false', but is not set"
      })
  void aDeclarationThatDisagreesIsRefusedNamingTheDifference(
      String columns, String options, String difference) {
    Schema schema =
        Schema.of(
            Field.optional(1, "id", PrimitiveType.LONG),
            Field.optional(2, "ts", PrimitiveType.TIMESTAMPTZ),
            Field.optional(3, "d", PrimitiveType.decimal(9, 2)));
    ApacheIceberg.create(path, schema, Partitioning.parse("day(ts)", schema), Map.of());
    Sql sql = Sql.session();
    sql.declare("t " + columns, path, options);

    assertThatThrownBy(() -> sql.run("INSERT INTO t (id) VALUES (1)"))
        .hasStackTraceContaining(difference);
    assertThatThrownBy(() -> sql.query("SELECT * FROM t")).hasStackTraceContaining(difference);
    assertThat(ApacheIceberg.load(path).snapshots()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "(id INT)|, 'partitionning' = 'id'|partitionning",
        "(id INT)|, 'partitioning' = 'day(id)'|day does not apply to column 'id'",
        "(id INT)|, 'write.parquet.page-row-limit' = '0'|'write.parquet.page-row-limit' must be",
        "(id INT)|, 'upsert-enabled' = 'true'|needs a primary key"
      })
  void aMistakeCreatesNoTable(String columns, String options, String message) {
    Sql sql = Sql.session();
    sql.declare("t " + columns, path, options);
    assertThatThrownBy(() -> sql.run("INSERT INTO t (id) VALUES (1)"))
        .hasStackTraceContaining(message);
    assertThat(path).isEmptyDirectory();
  }

  @Test
  void aDecimalIsRoundedToItsDeclaredScale() throws Exception {
    Sql sql = Sql.session();
    sql.declare("t (d DECIMAL(5, 2))", path, "");
    sql.run("INSERT INTO t VALUES (1.239)");
    assertThat(sql.query("SELECT d FROM t"))
        .isEqualTo(sql.query("SELECT CAST(1.239 AS DECIMAL(5, 2))"));
  }

  @Test
  void aNarrowerDeclarationNeverCutsAValueDown() throws Exception {
    // One chained task: Flink's collect sink kills its TaskManager if cancelled before it has
    // opened.
    Sql sql = Sql.session("parallelism.default", "1");
    sql.declare("wide (n INT, ts TIMESTAMP(9))", path, "");
    sql.declare("narrow (n TINYINT, ts TIMESTAMP(3))", path, "");
    sql.declare("strict (n INT NOT NULL, ts TIMESTAMP(6))", path, "");
    sql.run("INSERT INTO wide VALUES (300, TIMESTAMP '2024-01-01 00:00:00.000001')");

    assertThatThrownBy(() -> sql.query("SELECT n FROM narrow"))
        .hasStackTraceContaining("Column 'n' has the value 300");
    assertThatThrownBy(() -> sql.query("SELECT ts FROM narrow"))
        .hasStackTraceContaining("Column 'ts' has the value 2024-01-01T00:00:00.000001");
    assertThatThrownBy(() -> sql.query("SELECT n FROM strict"))
        .hasStackTraceContaining("declared NOT NULL, but may hold nulls");
    assertThatThrownBy(
            () -> sql.run("INSERT INTO wide VALUES (1, TIMESTAMP '2024-01-01 00:00:00.000000001')"))
        .hasStackTraceContaining("Column 'ts' of type timestamp cannot hold");
    assertThat(ApacheIceberg.rows(path)).hasSize(1);
  }

  @Test
  void aHintWritesToABranchWithSnapshotProperties() throws Exception {
    Sql sql = Sql.session();
    sql.declare(
        "t (id BIGINT)",
        path,
        ", 'snapshot-property.team' = 'web', 'write-buffer-size' = '4mb', 'distribution-mode' = 'hash'");
    sql.run("INSERT INTO t VALUES (1)");
    sql.run("INSERT INTO t /*+ OPTIONS('branch' = 'audit') */ VALUES (2)");

    Table table = ApacheIceberg.load(path);
    assertThat(ApacheIceberg.ids(path)).containsExactly(1L);
    assertThat(
            ApacheIceberg.rows(
                IcebergGenerics.read(table).useSnapshot(table.snapshot("audit").snapshotId())))
        .containsExactlyInAnyOrder(List.of(1L), List.of(2L));
    assertThat(table.snapshots())
        .allSatisfy(snapshot -> assertThat(snapshot.summary()).containsEntry("team", "web"));
  }
}
