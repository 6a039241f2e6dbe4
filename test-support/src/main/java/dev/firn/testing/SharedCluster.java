package dev.firn.testing;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Metric;
import org.apache.flink.runtime.client.JobStatusMessage;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.test.util.MiniClusterWithClientResource;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One MiniCluster for all the tests in a JVM. Jobs that a test leaves running are cancelled. */
public final class SharedCluster implements BeforeAllCallback, AfterEachCallback {
  private static final int SLOTS = 8;
  private static final InMemoryReporter METRICS = InMemoryReporter.create();
  private static final Set<Long> AWAITED = ConcurrentHashMap.newKeySet();
  private static @Nullable MiniClusterWithClientResource cluster;

  public static MiniCluster miniCluster() {
    return requireNonNull(cluster).getMiniCluster();
  }

  /** The metrics of this name in a running job, one for each operator and subtask that has it. */
  public static List<Metric> metrics(JobID job, String name) {
    return List.copyOf(METRICS.findMetrics(job, "\\." + name + "$").values());
  }

  /** A small cluster for one test, which must close it. */
  public static MiniCluster startAnother() throws Exception {
    MiniCluster another =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(loopback())
                .withRandomPorts()
                .setNumSlotsPerTaskManager(2)
                .build());
    another.start();
    return another;
  }

  /** Settings for a job with frequent checkpoints that restarts at most this often. */
  public static Configuration checkpointing(int restarts) {
    return Configuration.fromMap(
        Map.of(
            "execution.checkpointing.interval",
            "100ms",
            "restart-strategy.type",
            "fixed-delay",
            "restart-strategy.fixed-delay.attempts",
            String.valueOf(restarts),
            "restart-strategy.fixed-delay.delay",
            "0ms"));
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    // Not in JUnit's store, which closes after each class when tests are spread over several JVMs.
    if (cluster == null) {
      start();
    }
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (JobStatusMessage job : miniCluster().listJobs().get()) {
      if (!job.getJobState().isGloballyTerminalState()) {
        // The job may end by itself first, which is as good.
        miniCluster().cancelJob(job.getJobId()).exceptionally(ended -> null).get();
        miniCluster().requestJobResult(job.getJobId()).get();
      }
    }
    awaitClosedSources();
  }

  /**
   * Flink closes a source after its job's result is out. A consumer then still moves its tag, in
   * the directory that JUnit is about to delete.
   */
  private static void awaitClosedSources() throws InterruptedException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      // The sources of another cluster may outlive a test, so none is awaited twice or for ever.
      if (thread.getName().startsWith("SourceCoordinator-") && AWAITED.add(thread.getId())) {
        thread.join(Duration.ofSeconds(10).toMillis());
      }
    }
  }

  public static Configuration loopback() {
    return Configuration.fromMap(
        Map.of(
            "rest.bind-address",
            "127.0.0.1",
            "rest.address",
            "127.0.0.1",
            "jobmanager.bind-host",
            "127.0.0.1",
            "taskmanager.bind-host",
            "127.0.0.1",
            "taskmanager.host",
            "127.0.0.1",
            "taskmanager.memory.managed.size",
            "512m"));
  }

  private static void start() {
    MiniClusterWithClientResource started =
        new MiniClusterWithClientResource(
            new MiniClusterResourceConfiguration.Builder()
                .setConfiguration(METRICS.addToConfiguration(loopback()))
                .setNumberTaskManagers(1)
                .setNumberSlotsPerTaskManager(SLOTS)
                .build());
    try {
      started.before();
    } catch (Exception e) {
      throw new IllegalStateException("Cannot start the MiniCluster", e);
    }
    TestStreamEnvironment.setAsContext(started.getMiniCluster(), 2);
    Awaitility.setDefaultTimeout(Duration.ofMinutes(2));
    Awaitility.setDefaultPollDelay(Duration.ZERO);
    // Many conditions load a table, and asking often would take the CPU from the job that is
    // awaited.
    Awaitility.setDefaultPollInterval(
        (polls, unused) -> Duration.ofMillis(Math.min(10 + 3L * polls, 150)));
    cluster = started;
    Runtime.getRuntime().addShutdownHook(new Thread(started::after));
  }
}
