package dev.firn.internal.benchmarks;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs the benchmark that is named, and prints its result as the last line. */
public final class Benchmarks {
  private Benchmarks() {}

  public static void main(String[] args) throws Exception {
    switch (String.join(" ", args)) {
      case "sink", "upsert" -> {
        Workload workload = args[0].equals("sink") ? Workload.appends() : Workload.upserts();
        try (MiniCluster cluster = startCluster()) {
          System.out.println(new SinkBenchmark(cluster, workload).run());
        }
      }
      case "source" -> {
        try (MiniCluster cluster = startCluster()) {
          System.out.println(new SourceBenchmark(cluster).run());
        }
      }
      case "ingest" -> {
        try (MiniCluster cluster = startCluster()) {
          System.out.println(IngestBenchmark.run(cluster));
        }
      }
      case "compaction" -> System.exit(CompactionBenchmark.fork());
      case "backfill" -> System.out.println(BackfillBenchmark.run());
      case "commit" -> System.out.println(CommitBenchmark.run());
      case "plan" -> System.exit(PlanBenchmark.fork());
      default -> {
        System.err.println(
            "Usage: benchmarks/run sink|upsert|ingest|source|compaction|backfill|commit|plan");
        System.exit(2);
      }
    }
    // Iceberg leaves thread pools behind.
    System.exit(0);
  }

  /** Runs a class in a JVM of its own, and returns the exit code. */
  static int fork(String heap, Class<?> main, String... args) throws Exception {
    return java(heap, main, args).inheritIO().start().waitFor();
  }

  static ProcessBuilder java(String heap, Class<?> main, String... args) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                heap,
                "-XX:+ExitOnOutOfMemoryError",
                // As Flink's own scripts do, for Kryo.
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "--add-opens=java.base/java.util=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
    command.addAll(List.of(args));
    return new ProcessBuilder(command);
  }

  static Configuration loopback() {
    return Configuration.fromMap(
        Map.of(
            "rest.bind-address",
            "127.0.0.1",
            "rest.address",
            "127.0.0.1",
            "rest.bind-port",
            "0",
            "jobmanager.bind-host",
            "127.0.0.1",
            "taskmanager.bind-host",
            "127.0.0.1",
            "taskmanager.host",
            "127.0.0.1"));
  }

  static MiniCluster startCluster() throws Exception {
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(loopback())
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(1)
                .build());
    cluster.start();
    return cluster;
  }

  /** One subtask, object reuse and no restarts. */
  static StreamExecutionEnvironment environment(String checkpointInterval) {
    return StreamExecutionEnvironment.getExecutionEnvironment(
        Configuration.fromMap(
            Map.of(
                "parallelism.default",
                "1",
                "pipeline.object-reuse",
                "true",
                "execution.checkpointing.interval",
                checkpointInterval,
                "restart-strategy.type",
                "none")));
  }

  /**
   * Runs a job, and returns the CPU time of the whole process: deploying, collecting garbage,
   * committing.
   */
  static long cpuNanos(MiniCluster cluster, StreamExecutionEnvironment env) throws Exception {
    JobGraph job = env.getStreamGraph().getJobGraph();
    return cpuNanos(() -> cluster.executeJobBlocking(job));
  }

  static long cpuNanos(Callable<?> work) throws Exception {
    OperatingSystemMXBean system =
        (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    System.gc();
    long start = system.getProcessCpuTime();
    work.call();
    return system.getProcessCpuTime() - start;
  }

  /** Prints the median and the spread of some nanoseconds for each row, and returns the median. */
  static double report(Object name, List<Double> nanosPerRow, String more) {
    Spread spread = Spread.of(nanosPerRow);
    double median = spread.median();
    System.out.printf(
        Locale.ROOT,
        "%-8s %,9.0f rows per CPU-second, %5.0f ns/row (%.0f to %.0f)%s%n",
        name,
        1e9 / median,
        median,
        spread.min(),
        spread.max(),
        more);
    return median;
  }
}
