package dev.firn.internal.sink.commit;

import dev.firn.internal.catalog.Update;
import dev.firn.internal.commit.Attempt;
import dev.firn.internal.metadata.TableProperties;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The sinks that may still commit, as table properties: one for each owner id in the names of data
 * files, holding the id of its sink. A sink stays registered while it is stopped, since a savepoint
 * may hold its files, and is retired when its input has ended.
 */
final class SinkRegistry {
  private static final String PREFIX = "firn.owner.";

  /** How long a sink that has ended may still retry its last commit, and so needs its progress. */
  private static final Duration PROGRESS_RETENTION = Duration.ofDays(7);

  private SinkRegistry() {}

  /** Registers an owner in place of the sink's earlier ones, which must have nothing pending. */
  static void register(Attempt attempt, String sinkId, String owner) {
    Set<String> registered = keysOf(attempt, sinkId);
    if (!registered.equals(Set.of(PREFIX + owner))) {
      remove(attempt, registered);
      attempt.add(new Update.SetProperties(Map.of(PREFIX + owner, sinkId)));
    }
  }

  /** Also drops the progress of sinks that ended long ago, or each job would leave a property. */
  static void retire(Attempt attempt, String sinkId) {
    TableProperties properties = attempt.base().properties();
    long cutoff = attempt.base().nextTimestampMillis() - PROGRESS_RETENTION.toMillis();
    Set<String> live = new HashSet<>(properties.startingWith(PREFIX).values());
    live.add(sinkId);
    Set<String> keys = new HashSet<>(keysOf(attempt, sinkId));
    for (String key : properties.startingWith(SinkProgress.PREFIX).keySet()) {
      if (!live.contains(SinkProgress.sinkId(key))
          && SinkProgress.read(properties, key).orElseThrow().timestampMillis() < cutoff) {
        keys.add(key);
      }
    }
    remove(attempt, keys);
  }

  private static Set<String> keysOf(Attempt attempt, String sinkId) {
    return attempt.base().properties().startingWith(PREFIX).entrySet().stream()
        .filter(property -> property.getValue().equals(sinkId))
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  private static void remove(Attempt attempt, Set<String> keys) {
    if (!keys.isEmpty()) {
      attempt.add(new Update.RemoveProperties(keys));
    }
  }
}
