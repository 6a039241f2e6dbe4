package dev.firn.internal.benchmarks;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.function.Function;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.paimon.flink.sink.FlinkSinkBuilder;
import org.apache.paimon.flink.source.FlinkSourceBuilder;
import org.apache.paimon.table.Table;

/** Reads the very files that Apache Iceberg's sink wrote with each source, in turns in one JVM. */
final class SourceBenchmark {
  private final Setup setup;
  private final RowType type;
  private final Contest contest;
  private final Checksum.Total expected;

  private SourceBenchmark(String name, Setup setup, Dataset data, Path directory) throws Exception {
    this.setup = setup;
    type = data.shape().rowType();
    contest = new Contest(name);
    Target table = setup.tables().create(data.shape(), directory);
    StreamExecutionEnvironment env = setup.environment(Setup.NO_INTERVAL);
    DataStream<RowData> rows = data.stream(env);
    Connector.ICEBERG.write(rows, table);
    Checksum.consume(rows, type);
    setup.execute(env);
    expected = Checksum.take();
    for (Connector connector : Connector.values()) {
      add(connector.name(), job -> connector.read(job, table, type, false));
    }
  }

  /** Releases the rows. */
  static ObjectNode run(String name, Setup setup, Dataset data) throws Exception {
    try (Scratch scratch = Scratch.create()) {
      SourceBenchmark benchmark = new SourceBenchmark(name, setup, data, scratch.path());
      data.release();
      return benchmark.contest.hold(Contest.Rounds.SHORT);
    }
  }

  /** Also shows Paimon on a table of its own, and DuckDB outside Flink. */
  static ObjectNode ofEvents(Setup setup) throws Exception {
    Dataset events = Events.generate(Integer.getInteger("rows", 8_000_000));
    try (Scratch iceberg = Scratch.create();
        Scratch other = Scratch.create()) {
      SourceBenchmark benchmark = new SourceBenchmark("source", setup, events, iceberg.path());
      Table paimon = Paimon.createTable(other.path());
      StreamExecutionEnvironment env =
          setup.environment(Setup.NO_INTERVAL).setRuntimeMode(RuntimeExecutionMode.BATCH);
      new FlinkSinkBuilder(paimon).forRowData(events.stream(env)).build();
      setup.execute(env);
      events.release();
      benchmark.add(
          "PAIMON",
          job ->
              new FlinkSourceBuilder(paimon)
                  .env(job)
                  .sourceBounded(true)
                  .sourceParallelism(1)
                  .build());
      benchmark.contest.add("DUCKDB", isLast -> benchmark.scan(iceberg.path()));
      return benchmark.contest.hold(Contest.Rounds.FULL);
    }
  }

  private void add(String name, Function<StreamExecutionEnvironment, DataStream<RowData>> source) {
    contest.add(
        name,
        isLast -> {
          StreamExecutionEnvironment env = setup.environment();
          Checksum.consume(source.apply(env), type);
          long nanos = setup.cpuNanos(env);
          if (!Checksum.take().equals(expected)) {
            throw new IllegalStateException(name + " did not read the rows that were written");
          }
          return perRow(nanos);
        });
  }

  private Contest.Run scan(Path table) throws Exception {
    return perRow(
        Meter.cpuNanos(
            () -> {
              if (DuckDb.digest(table).rows() != expected.rows()) {
                throw new IllegalStateException("DuckDB did not read the rows that were written");
              }
              return table;
            }));
  }

  private Contest.Run perRow(long nanos) {
    return new Contest.Run((double) nanos / expected.rows(), 0);
  }
}
