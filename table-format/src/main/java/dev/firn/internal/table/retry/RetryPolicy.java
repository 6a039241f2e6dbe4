package dev.firn.internal.table.retry;

import dev.firn.internal.table.config.TableProperties;
import java.io.Serializable;
import java.time.Duration;

/** How long to keep trying, as the {@code commit.retry.*} table properties set it. */
public record RetryPolicy(
    long maxRetries, long minWaitMillis, long maxWaitMillis, long timeoutMillis)
    implements Serializable {
  public static final String TIMEOUT = "commit.retry.total-timeout-ms";

  public static RetryPolicy of(TableProperties properties) {
    // More and sooner than Iceberg's defaults, since giving up restarts a job.
    return new RetryPolicy(
        properties.number("commit.retry.num-retries", Long.MAX_VALUE, 0),
        properties.number("commit.retry.min-wait-ms", 10, 0, Integer.MAX_VALUE),
        properties.number("commit.retry.max-wait-ms", 5_000, 0, Integer.MAX_VALUE),
        properties.number(TIMEOUT, Duration.ofMinutes(30).toMillis(), 0));
  }
}
