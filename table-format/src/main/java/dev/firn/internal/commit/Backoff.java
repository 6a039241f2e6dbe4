package dev.firn.internal.commit;

import dev.firn.internal.metadata.TableProperties;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Exponential pauses with jitter, as the {@code commit.retry.*} table properties set them. */
final class Backoff {
  private final long maxRetries;
  private final long maxWaitMillis;
  private final long timeoutMillis;
  private final long startNanos = System.nanoTime();
  private long waitMillis;
  private int retries;

  Backoff(TableProperties properties) {
    // More and sooner than Iceberg's defaults, since giving up restarts a job.
    maxRetries = properties.number("commit.retry.num-retries", 100, 0);
    waitMillis = properties.number("commit.retry.min-wait-ms", 10, 0, Integer.MAX_VALUE);
    maxWaitMillis = properties.number("commit.retry.max-wait-ms", 1_000, 0, Integer.MAX_VALUE);
    timeoutMillis =
        properties.number("commit.retry.total-timeout-ms", Duration.ofMinutes(30).toMillis(), 0);
  }

  int retries() {
    return retries;
  }

  /** Waits for the next retry, or returns false if there is none. */
  boolean pause() throws InterruptedIOException {
    if (retries >= maxRetries
        || TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos) > timeoutMillis) {
      return false;
    }
    try {
      Thread.sleep(waitMillis / 2 + ThreadLocalRandom.current().nextLong(waitMillis / 2 + 1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted between two attempts to commit");
    }
    waitMillis = Math.min(maxWaitMillis, 2 * waitMillis);
    retries++;
    return true;
  }
}
