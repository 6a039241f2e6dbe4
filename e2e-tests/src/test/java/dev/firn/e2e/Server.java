package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.function.Executable;

/** A process that a test has started, and that does not outlive the JVM. */
final class Server implements AutoCloseable {
  private final Process process;
  private final Path log;

  Server(Path log, Map<String, String> environment, Object... command) throws IOException {
    this.log = log;
    ProcessBuilder builder =
        new ProcessBuilder(Stream.of(command).map(String::valueOf).toList())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    builder.environment().putAll(environment);
    process = builder.start();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /** A directory that goes when the JVM ends. */
  static Path scratch(String name) throws IOException {
    Path directory = Files.createTempDirectory("firn-" + name);
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> FileUtils.deleteDirectoryQuietly(directory.toFile())));
    return directory;
  }

  static String get(String url) throws IOException {
    try (InputStream body = URI.create(url).toURL().openStream()) {
      return new String(body.readAllBytes(), UTF_8);
    }
  }

  Server awaitReady(Callable<Boolean> ready) {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofMillis(200))
        .failFast(this::checkAlive)
        .ignoreExceptionsInstanceOf(Exception.class)
        .until(ready);
    return this;
  }

  void checkAlive() {
    assertThat(process.isAlive())
        .as(() -> Assertions.assertDoesNotThrow(() -> Files.readString(log)))
        .isTrue();
  }

  /** With SIGSTOP, so that its connections stay open and get no answer. */
  void pause(Executable meanwhile) throws Throwable {
    signal("STOP");
    try {
      meanwhile.execute();
    } finally {
      signal("CONT");
    }
  }

  /** With SIGTERM, and waits for the process to end. */
  void terminate() {
    process.destroy();
    process.onExit().join();
  }

  private void signal(String name) throws Exception {
    Programs.run(log.getParent(), Map.of(), "bash", "-c", "kill -" + name + " " + process.pid())
        .successfulOutput();
  }

  /** With SIGKILL, its children too. */
  @Override
  public void close() {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroyForcibly().onExit().join();
    children.forEach(ProcessHandle::destroyForcibly);
  }
}
