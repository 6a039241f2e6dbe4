package dev.firn.internal.demo;

import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** Settings for Flink clusters that run in this JVM. */
public final class EmbeddedFlink {
  private EmbeddedFlink() {}

  /** Rides out a passing fault, but lets a lasting one fail the job. */
  public static Configuration fewRestarts() {
    return Configuration.fromMap(
        Map.of(
            "restart-strategy.type",
            "exponential-delay",
            "restart-strategy.exponential-delay.attempts-before-reset-backoff",
            "3",
            "restart-strategy.exponential-delay.reset-backoff-threshold",
            "10min"));
  }

  /** A cluster for each job, which listens on loopback only. */
  public static Configuration configuration() {
    return Configuration.fromMap(
        Map.of(
            "execution.target", "local",
            "execution.attached", "true",
            "rest.address", "127.0.0.1",
            "rest.bind-address", "127.0.0.1",
            "rest.bind-port", "0",
            "jobmanager.bind-host", "127.0.0.1",
            "taskmanager.bind-host", "127.0.0.1",
            "taskmanager.host", "127.0.0.1"));
  }
}
