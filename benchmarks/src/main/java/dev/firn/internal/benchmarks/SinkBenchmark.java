package dev.firn.internal.benchmarks;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.Table;

/** Writes a workload with Firn's sink and Apache Iceberg's, taking turns in one JVM. */
final class SinkBenchmark {

  private static final int WARM_UP_ROUNDS = Integer.getInteger("warmUp", 2);
  private static final int ROUNDS = Integer.getInteger("rounds", 5);

  private record Run(double cpuNanosPerRow, double bytesPerRow) {}

  private final Workload workload;
  private final Set<TableContents.Digest> digests = new HashSet<>();

  private final MiniCluster cluster;

  SinkBenchmark(MiniCluster cluster, Workload workload) {
    this.workload = workload;
    this.cluster = cluster;
  }

  /** Returns the result as JSON. */
  String run() throws Exception {
    Map<Writer, List<Run>> runs =
        Map.of(Writer.FIRN, new ArrayList<>(), Writer.ICEBERG, new ArrayList<>());
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      for (Writer writer :
          round % 2 == 0
              ? List.of(Writer.FIRN, Writer.ICEBERG)
              : List.of(Writer.ICEBERG, Writer.FIRN)) {
        Run run = write(writer, round == ROUNDS - 1);
        System.err.printf(
            Locale.ROOT,
            "%-8s %-8s %6.0f CPU ns/row %6.2f bytes/row%n",
            round < 0 ? "warm-up" : "round " + (round + 1),
            writer,
            run.cpuNanosPerRow(),
            run.bytesPerRow());
        if (round >= 0) {
          requireNonNull(runs.get(writer)).add(run);
        }
      }
    }
    if (digests.size() != 1 || digests.iterator().next().rows() != workload.resultRows()) {
      throw new IllegalStateException(
          "The tables do not hold the same " + workload.resultRows() + " rows: " + digests);
    }
    Run firn = report(Writer.FIRN, requireNonNull(runs.get(Writer.FIRN)));
    Run iceberg = report(Writer.ICEBERG, requireNonNull(runs.get(Writer.ICEBERG)));
    return String.format(
        Locale.ROOT,
        "{\"benchmark\": \"%s\", \"ratio\": %.3f, \"bytes_ratio\": %.4f}",
        workload.name(),
        iceberg.cpuNanosPerRow() / firn.cpuNanosPerRow(),
        firn.bytesPerRow() / iceberg.bytesPerRow());
  }

  private Run write(Writer writer, boolean verify) throws Exception {
    Path directory = Files.createTempDirectory("firn-benchmark");
    try {
      Table table = workload.createTable().apply(directory);
      StreamExecutionEnvironment env = Benchmarks.environment("5s");
      workload.pipeline().build(writer, env, table.location());

      long spent = Benchmarks.cpuNanos(cluster, env);

      table.refresh();
      if (verify) {
        digests.add(TableContents.digest(table));
      }
      double rows = workload.rows();
      return new Run(spent / rows, TableContents.dataBytes(table) / rows);
    } finally {
      FileUtils.deleteDirectory(directory.toFile());
    }
  }

  /** Prints the median and the spread, and returns the medians. */
  private static Run report(Writer writer, List<Run> runs) {
    double bytes = runs.stream().map(Run::bytesPerRow).sorted().toList().get(runs.size() / 2);
    return new Run(
        Benchmarks.report(
            writer,
            runs.stream().map(Run::cpuNanosPerRow).toList(),
            String.format(Locale.ROOT, ", %.2f bytes/row", bytes)),
        bytes);
  }
}
