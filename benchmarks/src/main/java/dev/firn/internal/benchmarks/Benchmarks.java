package dev.firn.internal.benchmarks;

import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

/** Runs the benchmark that is named, and prints its result as the last line. */
public final class Benchmarks {
  private Benchmarks() {}

  public static void main(String[] args) throws Exception {
    if (!List.of(args).equals(List.of("sink"))) {
      System.err.println("Usage: benchmarks/run sink");
      System.exit(2);
    }
    Configuration loopback =
        Configuration.fromMap(
            Map.of(
                "rest.bind-address",
                "127.0.0.1",
                "rest.address",
                "127.0.0.1",
                "rest.bind-port",
                "0"));
    String result;
    try (MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(loopback)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(1)
                .build())) {
      cluster.start();
      result = new SinkBenchmark(cluster).run();
    }
    System.out.println(result);
    // Iceberg leaves thread pools behind.
    System.exit(0);
  }
}
