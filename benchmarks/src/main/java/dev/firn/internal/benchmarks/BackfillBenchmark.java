package dev.firn.internal.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.iceberg.Table;

/**
 * Writes the events workload, shuffled over thousands of days, in a small heap. Each run has a JVM
 * of its own, since one may run out of memory.
 */
public final class BackfillBenchmark {
  private static final String HEAP = "512m";
  private static final int DAYS = 5_000;
  private static final List<Integer> ROWS = List.of(1_000_000, 2_000_000, 4_000_000, 8_000_000);
  private static final int OUT_OF_MEMORY = 3;

  private BackfillBenchmark() {}

  /** One run: the writer, the number of rows and the table's directory. */
  public static void main(String[] args) throws Exception {
    CountedFileSystem.install();
    try (MiniCluster cluster = Benchmarks.startCluster(1)) {
      StreamExecutionEnvironment env = Setup.standard(cluster).environment(Setup.NO_INTERVAL);
      DataStream<RowData> events =
          env.fromSequence(0, Long.parseLong(args[1]) - 1)
              .map(new Shuffled(), InternalTypeInfo.of(Events.ROW_TYPE));
      Connector.valueOf(args[0]).write(events, Target.at(args[2]));
      cluster.executeJobBlocking(env.getStreamGraph().getJobGraph());
    }
    System.exit(0);
  }

  /** Returns the result as JSON. */
  static String run() throws Exception {
    StringJoiner results =
        new StringJoiner(", ", "{\"benchmark\": \"backfill\", \"runs\": [", "]}");
    for (int rows : ROWS) {
      results.add(fork(Connector.FIRN, rows));
    }
    return results.add(fork(Connector.ICEBERG, 2_000_000)).toString();
  }

  private static String fork(Connector writer, int rows) throws Exception {
    try (Scratch scratch = Scratch.create()) {
      Table table =
          new Shape(Events.TYPE, spec -> spec.day("event_time")).createTable(scratch.path());
      long start = System.nanoTime();
      int exitCode =
          Benchmarks.fork(
              HEAP, BackfillBenchmark.class, writer.name(), String.valueOf(rows), table.location());
      double seconds = (System.nanoTime() - start) / 1e9;
      String outcome = "\"out_of_memory\": true";
      if (exitCode != OUT_OF_MEMORY) {
        table.refresh();
        if (exitCode != 0
            || !String.valueOf(rows)
                .equals(table.currentSnapshot().summary().get("total-records"))) {
          throw new IllegalStateException(writer + " did not write " + rows + " rows");
        }
        outcome = "\"files\": " + table.currentSnapshot().summary().get("total-data-files");
      }
      String result =
          String.format(
              Locale.ROOT,
              "{\"writer\": \"%s\", \"rows\": %d, \"seconds\": %.1f, %s}",
              writer,
              rows,
              seconds,
              outcome);
      System.err.println(result);
      return result;
    }
  }

  /** Moves each event to a random day. */
  private static final class Shuffled implements MapFunction<Long, RowData> {
    private static final long serialVersionUID = 1L;
    private static final Events EVENTS = new Events();

    @Override
    public RowData map(Long id) {
      GenericRowData row = EVENTS.next(id);
      long shift = TimeUnit.DAYS.toMillis(new SplittableRandom(id).nextInt(DAYS));
      row.setField(
          1, TimestampData.fromEpochMillis(row.getTimestamp(1, 6).getMillisecond() - shift));
      return row;
    }
  }
}
