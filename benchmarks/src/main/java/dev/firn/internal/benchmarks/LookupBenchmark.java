package dev.firn.internal.benchmarks;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.table.json.Json;
import java.nio.file.Path;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Joins a stream of random keys with a keyed table, by the same SQL for Firn and for Paimon. A turn
 * is a whole job, so it pays for filling its cache.
 */
public final class LookupBenchmark {
  /** A customer's columns, as they follow from the id. */
  private static final String COLUMNS =
      "'customer-' || CAST(id AS STRING) AS name, 'city-' || CAST(MOD(id, 997) AS STRING) AS city,"
          + " CAST(MOD(id, 5) AS INT) AS tier, CAST(id AS DOUBLE) / 8 AS balance";

  private final Setup setup;
  private final Path directory;
  private final long rows;
  private final long lookups;

  private LookupBenchmark(Setup setup, Path directory, long rows, long lookups) {
    this.setup = setup;
    this.directory = directory;
    this.rows = Long.getLong("rows", rows);
    this.lookups = Long.getLong("lookups", lookups);
  }

  /** Paimon runs with its default cache, and with its full one in RocksDB. */
  static ObjectNode besidePaimon(Setup setup) throws Exception {
    try (Scratch scratch = Scratch.create()) {
      LookupBenchmark benchmark = new LookupBenchmark(setup, scratch.path(), 1_000_000, 3_000_000);
      benchmark.fill("firn", "");
      benchmark.fill("paimon", " WITH ('bucket' = '1')");
      Checksum.Total expected = benchmark.expected();
      Contest contest = new Contest("lookup");
      contest.add("FIRN", isLast -> benchmark.join("firn.db.customers", expected));
      contest.add("PAIMON", isLast -> benchmark.join("paimon.db.customers", expected));
      if (Contest.HAS_OTHERS) {
        contest.add(
            "ROCKSDB",
            isLast ->
                benchmark.join(
                    "paimon.db.customers /*+ OPTIONS('lookup.cache' = 'FULL') */", expected));
      }
      return contest.hold(Contest.Rounds.of(1, 3), "PAIMON");
    }
  }

  /** Returns the exit code of the JVM, which has printed the result. */
  static int forkLarge() throws Exception {
    return Benchmarks.fork("1g", LookupBenchmark.class);
  }

  /** Firn alone, with two subtasks and a table that is many times the heap. */
  public static void main(String[] args) throws Exception {
    try (MiniCluster cluster = Benchmarks.startCluster(2);
        Scratch scratch = Scratch.create()) {
      LookupBenchmark benchmark =
          new LookupBenchmark(
              new Setup(cluster, 2, true, Setup.Tables.LOCAL),
              scratch.path(),
              50_000_000,
              10_000_000);
      benchmark.fill("firn", "");
      Checksum.Total expected = benchmark.expected();
      long start = System.nanoTime();
      Contest.Run run = benchmark.join("firn.db.customers", expected);
      System.out.println(
          Json.object()
              .put("benchmark", "lookup-large")
              .put("rows", benchmark.rows)
              .put("lookups", benchmark.lookups)
              .put("heap_mb", Runtime.getRuntime().maxMemory() >> 20)
              .put("cpu_seconds", Contest.ratio(run.cpuNanosPerRow() * benchmark.lookups, 1e9))
              .put("seconds", Contest.ratio((double) (System.nanoTime() - start), 1e9)));
    }
    System.exit(0);
  }

  private void fill(String catalog, String options) throws Exception {
    StreamExecutionEnvironment env =
        setup.environment(Setup.NO_INTERVAL).setRuntimeMode(RuntimeExecutionMode.BATCH);
    StreamTableEnvironment sql = session(env, rows);
    sql.executeSql("CREATE DATABASE " + catalog + ".db");
    sql.executeSql(
        "CREATE TABLE "
            + catalog
            + ".db.customers (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, city STRING, tier INT, balance DOUBLE)"
            + options);
    sql.createStatementSet()
        .addInsertSql(
            "INSERT INTO "
                + catalog
                + ".db.customers SELECT id, "
                + COLUMNS
                + " FROM (SELECT f0 AS id FROM numbers)")
        .attachAsDataStream();
    setup.execute(env);
  }

  /** What a join must give, worked out with no table. */
  private Checksum.Total expected() throws Exception {
    setup.execute(job("SELECT id, " + COLUMNS + " FROM probes"));
    return Checksum.take();
  }

  private Contest.Run join(String table, Checksum.Total expected) throws Exception {
    long nanos =
        setup.cpuNanos(
            job(
                "SELECT p.id, c.name, c.city, c.tier, c.balance FROM probes p JOIN "
                    + table
                    + " FOR SYSTEM_TIME AS OF p.now AS c ON c.id = p.id"));
    if (!Checksum.take().equals(expected)) {
      throw new IllegalStateException("The join with " + table + " gave the wrong rows");
    }
    return new Contest.Run((double) nanos / lookups, 0);
  }

  private StreamExecutionEnvironment job(String query) {
    StreamExecutionEnvironment env = setup.environment();
    StreamTableEnvironment sql = session(env, lookups);
    // A large prime scatters the keys over the whole table.
    sql.executeSql(
        "CREATE TEMPORARY VIEW probes AS SELECT MOD(f0 * 2654435761, CAST("
            + rows
            + " AS BIGINT)) AS id, PROCTIME() AS now FROM numbers");
    Table result = sql.sqlQuery(query);
    RowType type = (RowType) result.getResolvedSchema().toPhysicalRowDataType().getLogicalType();
    Checksum.consume(sql.toDataStream(result, DataTypes.of(type).bridgedTo(RowData.class)), type);
    return env;
  }

  private StreamTableEnvironment session(StreamExecutionEnvironment env, long numbers) {
    StreamTableEnvironment sql = StreamTableEnvironment.create(env);
    for (String type : new String[] {"firn", "paimon"}) {
      sql.executeSql(
          "CREATE CATALOG "
              + type
              + " WITH ('type' = '"
              + type
              + "', 'warehouse' = '"
              + directory.resolve(type).toUri()
              + "')");
    }
    sql.createTemporaryView("numbers", env.fromSequence(0, numbers - 1));
    return sql;
  }
}
