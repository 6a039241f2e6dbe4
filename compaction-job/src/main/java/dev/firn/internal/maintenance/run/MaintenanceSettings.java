package dev.firn.internal.maintenance.run;

import dev.firn.FirnException;
import dev.firn.internal.data.write.OrphanAge;
import dev.firn.internal.maintenance.compaction.CompactionPlanner;
import dev.firn.internal.maintenance.expiry.Retention;
import java.io.Serializable;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the user has asked of maintenance. Null stands for the table's own setting, or the default.
 *
 * @param interval between the starts of two rounds
 * @param compactsOnly whether no snapshot, partition or orphan may go
 */
public record MaintenanceSettings(
    MaintenanceScope scope,
    CompactionPlanner.Options compaction,
    Duration interval,
    Retention retention,
    @Nullable Duration partitionAge,
    @Nullable Duration orphanAge,
    boolean compactsOnly)
    implements Serializable {
  public static final Duration DEFAULT_INTERVAL = Duration.ofMinutes(1);

  public MaintenanceSettings {
    if (interval.toMillis() < 1) {
      throw new FirnException("The interval must be at least 1 ms, not " + interval.toMillis());
    }
    if (Stream.of(partitionAge, orphanAge).anyMatch(age -> age != null && age.isNegative())) {
      throw new FirnException("The age of partitions or orphans must not be negative");
    }
    if (compaction.once() && (compaction.rewriteOutdated() || retention.keepsNoPast())) {
      compaction = new CompactionPlanner.Options(true, compaction.rewriteOutdated(), true);
    }
  }

  /** A single run that leaves no deleted row or dropped column in the current files. */
  public static MaintenanceSettings ofCompaction(MaintenanceScope scope, boolean rewriteOutdated) {
    return new MaintenanceSettings(
        scope,
        new CompactionPlanner.Options(true, rewriteOutdated, true),
        DEFAULT_INTERVAL,
        new Retention(null, null),
        null,
        null,
        true);
  }

  public boolean once() {
    return compaction.once();
  }

  public Optional<String> warning() {
    return warning(orphanAge);
  }

  public static Optional<String> warning(@Nullable Duration orphanAge) {
    return Optional.ofNullable(orphanAge)
        .filter(age -> age.compareTo(OrphanAge.MINIMUM) < 0)
        .map(
            age ->
                "An orphan age under 24 hours applies only to files that Firn did not name. If another engine is writing, it can lose files that it has yet to commit");
  }
}
