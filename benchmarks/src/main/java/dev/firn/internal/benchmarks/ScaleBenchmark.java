package dev.firn.internal.benchmarks;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.compaction.CompactionJob;
import dev.firn.internal.table.json.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/**
 * Writes, reads and compacts events with Firn alone, and then ten times the rows, the files or the
 * partitions, in a JVM of its own.
 */
public final class ScaleBenchmark {
  private static final String HEAP = "1g";
  private static final int ROUNDS = Integer.getInteger("rounds", 3);
  private static final List<String> STEPS = List.of("sink", "source", "compaction");

  /** Rows are made of these, with a new id and time. */
  private static final RowData[] SAMPLE = Events.generate(200_000).rows();

  private record Size(int rows, int files, int partitions) {}

  /** Shows what it costs to run the jobs at all, which would hide how the rest grows. */
  private static final Size EMPTY = new Size(5, 5, 1);

  private static final Size BASE = new Size(400_000, 100, 20);
  private static final List<Size> LARGER =
      List.of(
          new Size(4_000_000, 100, 20),
          new Size(400_000, 1_000, 20),
          new Size(400_000, 1_000, 200),
          new Size(4_000_000, 1_000, 200));

  /** For each of the steps. */
  private record Cost(List<Double> cpuSeconds, List<Double> heldMegabytes) {}

  private interface Gauge {
    long measure(Callable<?> work) throws Exception;
  }

  private final Setup setup;

  private ScaleBenchmark(Setup setup) {
    this.setup = setup;
  }

  /** Returns the exit code of the JVM, which has printed the result. */
  static int fork() throws Exception {
    return Benchmarks.fork(HEAP, ScaleBenchmark.class);
  }

  public static void main(String[] args) throws Exception {
    try (MiniCluster cluster = Benchmarks.startCluster(1)) {
      System.out.println(new ScaleBenchmark(Setup.standard(cluster)).run());
    }
    System.exit(0);
  }

  private ObjectNode run() throws Exception {
    for (Size warmUp : List.of(BASE, LARGER.get(1), LARGER.get(3), BASE)) {
      steps(warmUp, Meter::cpuNanos);
    }
    Cost empty = measure(EMPTY);
    Cost base = measure(BASE);
    double time = 0;
    double memory = 0;
    for (Size size : LARGER) {
      Cost cost = measure(size);
      for (int step = 0; step < STEPS.size(); step++) {
        double fixed = empty.cpuSeconds.get(step);
        time =
            Math.max(
                time,
                Contest.ratio(
                    cost.cpuSeconds.get(step) - fixed, base.cpuSeconds.get(step) - fixed));
        memory =
            Math.max(
                memory, Contest.ratio(cost.heldMegabytes.get(step), base.heldMegabytes.get(step)));
      }
    }
    return Json.object()
        .put("benchmark", "scale")
        .put("most_time_growth", time)
        .put("most_memory_growth", memory);
  }

  private Cost measure(Size size) throws Exception {
    List<List<Long>> rounds = new ArrayList<>();
    while (rounds.size() < ROUNDS) {
      rounds.add(steps(size, Meter::cpuNanos));
    }
    Cost cost =
        new Cost(
            new ArrayList<>(),
            steps(size, Meter::heldBytes).stream().map(bytes -> bytes / 1e6).toList());
    for (String step : STEPS) {
      int index = STEPS.indexOf(step);
      Spread seconds = Spread.of(rounds.stream().map(round -> round.get(index) / 1e9).toList());
      cost.cpuSeconds.add(seconds.median());
      System.out.printf(
          Locale.ROOT,
          "%s %-10s %s CPU s, %.0f MB held%n",
          size,
          step,
          seconds,
          cost.heldMegabytes.get(index));
    }
    return cost;
  }

  private List<Long> steps(Size size, Gauge gauge) throws Exception {
    try (Scratch scratch = Scratch.create()) {
      Target table =
          setup
              .tables()
              .create(new Shape(Events.TYPE, spec -> spec.day("event_time")), scratch.path());
      long sink = gauge.measure(() -> write(size, table));
      checkHas(table, size.rows, size.files);
      long source = gauge.measure(() -> read(table));
      if (Checksum.take().rows() != size.rows) {
        throw new IllegalStateException("The source did not read " + size);
      }
      long compaction =
          gauge.measure(
              () ->
                  CompactionJob.forTable(table.firn())
                      .once(true)
                      .submit(setup.remoteEnvironment())
                      .getJobExecutionResult()
                      .get());
      checkHas(table, size.rows, size.partitions);
      return List.of(sink, source, compaction);
    }
  }

  /** Each job writes rows of every partition in turn, and so adds one file to each. */
  private Size write(Size size, Target table) throws Exception {
    int partitions = size.partitions;
    long rows = size.rows / (size.files / partitions);
    for (long first = 0; first < size.rows; first += rows) {
      StreamExecutionEnvironment env = setup.environment(Setup.NO_INTERVAL);
      Connector.FIRN.write(
          env.fromSequence(first, first + rows - 1)
              .map(id -> event(id, partitions), InternalTypeInfo.of(Events.ROW_TYPE)),
          table);
      setup.execute(env);
    }
    return size;
  }

  private JobExecutionResult read(Target table) throws Exception {
    StreamExecutionEnvironment env = setup.environment();
    Checksum.consume(Connector.FIRN.read(env, table, Events.ROW_TYPE, false), Events.ROW_TYPE);
    return setup.execute(env);
  }

  private static RowData event(long id, int days) {
    BinaryRowData row = (BinaryRowData) SAMPLE[(int) (id / days + id % days * 499) % SAMPLE.length];
    row.setLong(0, id);
    row.setTimestamp(1, TimestampData.fromEpochMillis(TimeUnit.DAYS.toMillis(id % days) + id), 6);
    return row;
  }

  private static void checkHas(Target table, int rows, int files) throws IOException {
    Map<String, String> summary = table.load().currentSnapshot().summary();
    if (!String.valueOf(rows).equals(summary.get("total-records"))
        || !String.valueOf(files).equals(summary.get("total-data-files"))) {
      throw new IllegalStateException(
          "Expected " + rows + " rows in " + files + " files, but found " + summary);
    }
  }
}
