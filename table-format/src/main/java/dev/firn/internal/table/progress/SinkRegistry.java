package dev.firn.internal.table.progress;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.metadata.TableMetadata;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The sinks that may still commit, as table properties: one for each owner of data files, naming
 * its sink. A sink stays registered while it is stopped, since a savepoint may hold its files, and
 * is retired when its input has ended.
 */
public final class SinkRegistry {
  private static final String PREFIX = "firn.owner.";

  /** How long a sink that has ended may still retry its last commit, and so needs its progress. */
  private static final Duration PROGRESS_RETENTION = Duration.ofDays(7);

  /**
   * A sink that may still commit.
   *
   * @param ownerId is in the names of its files
   * @param operatorId tells apart the uses of one sink object in a job
   */
  public record Registration(SinkId sink, String ownerId, String operatorId) {
    private String key() {
      return PREFIX + ownerId + "." + operatorId;
    }
  }

  private SinkRegistry() {}

  public static List<Registration> list(TableMetadata table) {
    List<Registration> registrations = new ArrayList<>();
    new TreeMap<>(table.properties().startingWith(PREFIX))
        .forEach(
            (key, sink) -> {
              String[] owner = key.substring(PREFIX.length()).split("\\.", 2);
              if (owner.length != 2) {
                throw new FirnException("The table property '" + key + "' names no operator");
              }
              registrations.add(new Registration(SinkId.parse(sink), owner[0], owner[1]));
            });
    return registrations;
  }

  public static boolean contains(TableMetadata table, SinkId sink) {
    return !keysOf(table, sink).isEmpty();
  }

  /** Registers an owner in place of the sink's earlier ones, which must have nothing pending. */
  public static void register(Attempt attempt, Registration registration) {
    Set<String> registered = keysOf(attempt.result(), registration.sink());
    if (!registered.equals(Set.of(registration.key()))) {
      // A request that is delayed must not bring back a sink that has ended since.
      attempt.requireUnmoved(registration.sink().branch());
      attempt.removeProperties(registered);
      attempt.add(
          new Update.SetProperties(Map.of(registration.key(), registration.sink().toString())));
    }
  }

  /** Also drops the progress of sinks that ended long ago, or each job would leave a property. */
  public static void retire(Attempt attempt, SinkId sink) {
    TableMetadata table = attempt.result();
    long cutoff = table.nextTimestampMillis() - PROGRESS_RETENTION.toMillis();
    Set<String> keys = new HashSet<>(keysOf(table, sink));
    for (SinkId other : SinkProgress.sinks(table)) {
      if (!other.equals(sink)
          && !contains(table, other)
          && SinkProgress.read(table, other).orElseThrow().stamp().timestampMillis() < cutoff) {
        keys.add(SinkProgress.key(other));
      }
    }
    attempt.removeProperties(keys);
  }

  private static Set<String> keysOf(TableMetadata table, SinkId sink) {
    return list(table).stream()
        .filter(registration -> registration.sink().equals(sink))
        .map(Registration::key)
        .collect(Collectors.toSet());
  }
}
