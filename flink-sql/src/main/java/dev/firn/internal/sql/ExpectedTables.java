package dev.firn.internal.sql;

import dev.firn.internal.table.load.TableAddress;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The missing tables for which this process has just planned an INSERT. Flink returns from an
 * INSERT before its job has started and created the table, and the next statement may want to
 * follow it.
 */
final class ExpectedTables {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  /** Static, since Flink gives the factories of sinks and sources nothing else in common. */
  private static final Map<TableAddress, Instant> DEADLINES = new ConcurrentHashMap<>();

  private ExpectedTables() {}

  static void expect(TableAddress address) {
    Instant now = Instant.now();
    DEADLINES.values().removeIf(now::isAfter);
    DEADLINES.put(address, now.plus(PATIENCE));
  }

  /** Returns once the table exists, or is not expected any more. */
  static void await(TableAddress address) throws IOException {
    Instant deadline = DEADLINES.getOrDefault(address, Instant.MIN);
    try {
      while (Instant.now().isBefore(deadline) && address.find().isEmpty()) {
        Thread.sleep(POLL_INTERVAL.toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for the table to be created");
    }
    DEADLINES.remove(address);
  }
}
