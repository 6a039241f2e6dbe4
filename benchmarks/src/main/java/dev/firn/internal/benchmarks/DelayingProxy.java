package dev.firn.internal.benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;

/**
 * Passes connections on to MinIO on a local port, and holds back each HTTP request. It prints its
 * own address, and ends with its input.
 */
final class DelayingProxy {
  private static final Duration DELAY = Duration.ofMillis(50);
  private static final Pattern REQUEST = Pattern.compile("(GET|HEAD|PUT|POST|DELETE) /");

  private DelayingProxy() {}

  public static void main(String[] args) throws Exception {
    int port = Integer.parseInt(args[0]);
    awaitHealth(port);
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket listener = new ServerSocket(0, 100, loopback)) {
      start(
          () -> {
            while (true) {
              Socket client = listener.accept();
              Socket server = new Socket(loopback, port);
              start(() -> pump(client, server, true));
              start(() -> pump(server, client, false));
            }
          });
      System.out.println("http://127.0.0.1:" + listener.getLocalPort());
      System.in.readAllBytes();
    }
  }

  /** A client sends its next request only after an answer, so each begins a read. */
  private static long pump(Socket from, Socket to, boolean delays) throws Exception {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[1 << 16];
      long total = 0;
      for (int count; (count = from.getInputStream().read(buffer)) > 0; total += count) {
        if (delays
            && REQUEST.matcher(new String(buffer, 0, Math.min(count, 8), ISO_8859_1)).lookingAt()) {
          Thread.sleep(DELAY.toMillis());
        }
        to.getOutputStream().write(buffer, 0, count);
      }
      return total;
    }
  }

  private static void start(Callable<?> work) {
    Thread thread = new Thread(new FutureTask<>(work));
    thread.setDaemon(true);
    thread.start();
  }

  private static void awaitHealth(int port) throws Exception {
    Instant deadline = Instant.now().plusSeconds(60);
    while (true) {
      try {
        URI.create("http://127.0.0.1:" + port + "/minio/health/cluster")
            .toURL()
            .openStream()
            .close();
        return;
      } catch (IOException e) {
        if (Instant.now().isAfter(deadline)) {
          throw e;
        }
        Thread.sleep(DELAY.toMillis());
      }
    }
  }
}
