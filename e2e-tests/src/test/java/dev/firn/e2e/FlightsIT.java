package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.compaction.CompactionJob;
import dev.firn.internal.table.expression.FilterParser;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Schema;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.SharedData;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@Tag("e2e")
@ExtendWith(SharedCluster.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FlightsIT {
  private static final Expression ONE_DAY =
      Expressions.and(
          Expressions.greaterThanOrEqual("time_hour", "2013-07-04T00:00:00+00:00"),
          Expressions.lessThan("time_hour", "2013-07-05T00:00:00+00:00"));

  @TempDir static Path path;
  private static TableEnvironment session;

  /** Runs the pipeline once for both its judges, of which PyIceberg reads before compaction. */
  private static TableEnvironment streamed() throws Exception {
    if (session == null) {
      session = FlightsPipeline.run(path);
    }
    return session;
  }

  private Map<String, Long> figuresInIceberg() {
    org.apache.iceberg.Table table = ApacheIceberg.load(path);
    List<List<?>> rows =
        ApacheIceberg.rows(
            IcebergGenerics.read(table).select("dep_delay", "distance", "time_hour"));
    return Map.of(
        "rows", (long) rows.size(),
        "distance", rows.stream().mapToLong(row -> (Integer) row.get(1)).sum(),
        "delay",
            rows.stream()
                .filter(row -> row.get(0) != null)
                .mapToLong(row -> (Integer) row.get(0))
                .sum(),
        "null_delays", rows.stream().filter(row -> row.get(0) == null).count(),
        "days",
            ApacheIceberg.files(path).stream()
                .map(file -> file.partition().get(0, Integer.class))
                .distinct()
                .count(),
        "hours", rows.stream().map(row -> row.get(2)).distinct().count(),
        "one_day_rows",
            (long) ApacheIceberg.rows(IcebergGenerics.read(table).where(ONE_DAY)).size());
  }

  @Test
  @Order(1)
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void pyIcebergReadsTheFlightsAndPlansOnlyOneDaysFiles() throws Exception {
    streamed();

    JsonNode found =
        Json.parse(
            Programs.run(
                    path,
                    Map.of(),
                    Programs.tool("python"),
                    SharedData.projectRoot().resolve("e2e-tests/src/test/python/flights.py"),
                    path)
                .successfulOutput());

    FlightsPipeline.FIGURES.forEach(
        (name, expected) -> assertThat(found.get(name).longValue()).as(name).isEqualTo(expected));
    assertThat(Json.list(found, "one_day_files", JsonNode::asText))
        .isNotEmpty()
        .isEqualTo(FlightsPipeline.filesOfOneDay(path));
  }

  @Test
  void apacheIcebergAndFlinkSqlReadTheRightFiguresBeforeAndAfterCompaction() throws Exception {
    TableEnvironment sql = streamed();

    assertThat(figuresInIceberg()).isEqualTo(FlightsPipeline.FIGURES);
    List<String> oneDay = FlightsPipeline.filesOfOneDay(path);
    assertThat(ApacheIceberg.files(ApacheIceberg.load(path), ONE_DAY))
        .extracting(file -> file.location())
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(oneDay);
    Table table = TableAddress.of(path.toString()).open();
    Schema schema = table.metadata().schema();
    assertThat(
            new Scan(
                    table.storage(),
                    table.metadata(),
                    schema,
                    FilterParser.parse(
                        "time_hour >= '2013-07-04' AND time_hour < '2013-07-05'", schema))
                .files(table.metadata().history().current().orElseThrow()))
        .extracting(DataFile::location)
        .containsExactlyInAnyOrderElementsOf(oneDay);

    CompactionJob.forTable(FirnTable.at(path.toString()))
        .once(true)
        .expireOlderThan(Duration.ZERO)
        .submit(StreamExecutionEnvironment.getExecutionEnvironment())
        .getJobExecutionResult()
        .get();
    assertThat(ApacheIceberg.files(path)).hasSize(366);
    assertThat(figuresInIceberg()).isEqualTo(FlightsPipeline.FIGURES);

    // With every other day's file gone, the query can only succeed by pruning them.
    String kept = FlightsPipeline.filesOfOneDay(path).get(0);
    table
        .storage()
        .deleteQuietly(
            ApacheIceberg.files(path).stream()
                .map(file -> file.location())
                .filter(location -> !location.equals(kept))
                .toList());
    assertThat(
            sql.executeSql(
                    "SELECT flight FROM flights WHERE time_hour >= TIMESTAMP '2013-07-04 00:00:00' AND time_hour < TIMESTAMP '2013-07-05 00:00:00'")
                .collect())
        .toIterable()
        .hasSize(776);
  }

  @Test
  void hourlyPartitionsNeedNoOptions(@TempDir Path input, @TempDir Path hourly) throws Exception {
    Path csv = Files.write(input.resolve("flights.csv"), FlightsPipeline.lines());
    TableEnvironment sql = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
    sql.getConfig()
        .set("table.local-time-zone", "UTC")
        .set("parallelism.default", "2")
        .set("execution.checkpointing.interval", "10000d")
        .set("restart-strategy.type", "none");
    sql.executeSql(
        "CREATE TABLE csv ("
            + FlightsPipeline.COLUMNS
            + ", time_hour TIMESTAMP(0)) WITH ('connector' = 'filesystem', 'format' = 'csv', 'csv.null-literal' = '', 'path' = '"
            + csv
            + "')");
    sql.executeSql(
        "CREATE TABLE flights ("
            + FlightsPipeline.COLUMNS
            + ", time_hour TIMESTAMP_LTZ(6)) WITH ('connector' = 'firn', 'path' = '"
            + hourly
            + "', 'partitioning' = 'hour(time_hour)')");

    sql.executeSql("INSERT INTO flights SELECT * FROM csv").await();

    List<org.apache.iceberg.DataFile> files = ApacheIceberg.files(hourly);
    assertThat(files.stream().map(file -> file.partition().get(0, Integer.class)))
        .doesNotHaveDuplicates()
        .hasSize(6_936);
    List<List<?>> distances =
        ApacheIceberg.rows(IcebergGenerics.read(ApacheIceberg.load(hourly)).select("distance"));
    assertThat(distances).hasSize(336_776);
    assertThat(distances.stream().mapToLong(row -> (Integer) row.get(0)).sum())
        .isEqualTo(FlightsPipeline.FIGURES.get("distance"));
  }
}
