package dev.firn.internal.table.retry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.catalog.CommitConflictException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BackoffTest {
  /** The warnings of work that fails so many times before it succeeds. */
  private static List<String> warnings(int failures, Backoff.Work<Object> failure)
      throws IOException {
    PrintStream original = System.err;
    ByteArrayOutputStream logged = new ByteArrayOutputStream();
    System.setErr(new PrintStream(logged, true, StandardCharsets.UTF_8));
    try {
      AtomicInteger left = new AtomicInteger(failures);
      new Backoff(new RetryPolicy(Long.MAX_VALUE, 0, 0, 600_000), () -> {})
          .retry("a commit to t", () -> left.getAndDecrement() > 0 ? failure.run() : "done");
    } finally {
      System.setErr(original);
    }
    return logged
        .toString(StandardCharsets.UTF_8)
        .lines()
        .filter(line -> line.contains("WARN"))
        .toList();
  }

  @Test
  void aFewLostRacesAreQuietAndManyAreReportedWithTheirCause() throws IOException {
    Backoff.Work<Object> conflict =
        () -> {
          throw new CommitConflictException("409: one snapshot at a time");
        };

    assertThat(warnings(5, conflict)).isEmpty();
    assertThat(warnings(100, conflict))
        .singleElement()
        .asString()
        .contains("Retrying a commit to t: 409: one snapshot at a time");
  }

  @Test
  void anOutageIsReportedAtOnce() throws IOException {
    assertThat(
            warnings(
                1,
                () -> {
                  throw new IOException("connection refused");
                }))
        .singleElement()
        .asString()
        .contains("connection refused");
  }
}
