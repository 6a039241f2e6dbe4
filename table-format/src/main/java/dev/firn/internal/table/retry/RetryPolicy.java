package dev.firn.internal.table.retry;

import dev.firn.internal.table.config.TableProperties;
import java.io.Serializable;

/** How long to keep trying, as the {@code commit.retry.*} table properties set it. */
public record RetryPolicy(
    long maxRetries, long minWaitMillis, long maxWaitMillis, long timeoutMillis)
    implements Serializable {

  public static RetryPolicy of(TableProperties properties) {
    return new RetryPolicy(
        properties.get(TableProperties.COMMIT_RETRIES),
        properties.get(TableProperties.COMMIT_MIN_WAIT),
        properties.get(TableProperties.COMMIT_MAX_WAIT),
        properties.get(TableProperties.COMMIT_TIMEOUT));
  }

  /** For a wait, which only the timeout should end. */
  public RetryPolicy withoutLimitOnRetries() {
    return new RetryPolicy(Long.MAX_VALUE, minWaitMillis, maxWaitMillis, timeoutMillis);
  }
}
