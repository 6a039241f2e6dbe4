package dev.firn.internal.table.catalog.rest;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Something that is good for a time, and is renewed well before that ends. Thread-safe. */
final class Lease<T> {
  private static final Duration MAX_MARGIN = Duration.ofMinutes(5);
  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);

  /** A value, and when it stops being good. */
  record Grant<T>(T value, Instant expires) {}

  /** Gets a new one. */
  interface Source<T> {
    Grant<T> fetch() throws IOException;
  }

  private final Source<T> source;
  private @Nullable Grant<T> grant;
  private Instant renewAt = Instant.MIN;

  Lease(Source<T> source) {
    this.source = source;
  }

  synchronized T get() throws IOException {
    if (grant == null || !Instant.now().isBefore(renewAt)) {
      try {
        hold(source.fetch());
      } catch (IOException e) {
        if (grant == null || !Instant.now().isBefore(grant.expires())) {
          throw e;
        }
        LOG.warn(
            "Cannot renew credentials, which are good until {}: {}",
            grant.expires(),
            e.getMessage());
        hold(grant);
      }
    }
    return requireNonNull(grant).value();
  }

  synchronized void hold(Grant<T> fresh) {
    Instant now = Instant.now();
    Duration half = Duration.between(now, fresh.expires()).dividedBy(2);
    grant = fresh;
    // A second at least, or a clock that is ahead would make every use a request.
    renewAt =
        Collections.max(
            List.of(
                now.plusSeconds(1),
                fresh.expires().minus(Collections.min(List.of(half, MAX_MARGIN)))));
  }

  /** The server no longer takes this value. */
  synchronized void revoke() {
    grant = null;
  }
}
