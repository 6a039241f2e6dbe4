package dev.firn.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.internal.demo.EmbeddedKafka;
import java.io.IOException;

/** Kafka in a JVM of its own, so that its CPU time counts for nobody. It ends with its input. */
final class Broker implements AutoCloseable {
  private final Process process =
      Benchmarks.java("1g", Broker.class).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  private final String servers =
      requireNonNull(process.inputReader(UTF_8).readLine(), "The broker did not start");

  Broker() throws IOException {}

  public static void main(String[] args) throws Exception {
    try (EmbeddedKafka kafka = new EmbeddedKafka()) {
      kafka.createTopic(IngestBenchmark.TOPIC, IngestBenchmark.PARTITIONS);
      System.out.println(kafka.bootstrapServers());
      System.in.readAllBytes();
    }
    System.exit(0);
  }

  String servers() {
    return servers;
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().join();
  }
}
