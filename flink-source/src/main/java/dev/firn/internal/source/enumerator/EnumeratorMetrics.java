package dev.firn.internal.source.enumerator;

import dev.firn.internal.source.plan.Ancestry;
import dev.firn.internal.source.split.Split;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.progress.ReadStart;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.SplitEnumeratorMetricGroup;
import org.jspecify.annotations.Nullable;

/** Flink's standard enumerator metric, the Iceberg connector's, and how far a read is behind. */
final class EnumeratorMetrics {
  private volatile List<Split> unassigned = List.of();
  private volatile long lastDiscoveryNanos = System.nanoTime();
  private volatile @Nullable Ancestry ancestry;
  private volatile @Nullable ReadStart emitted;

  EnumeratorMetrics(SplitEnumeratorMetricGroup group, String tableName) {
    group.setUnassignedSplitsGauge(() -> (long) unassigned.size());
    group.gauge("pendingRecords", () -> unassigned.stream().mapToLong(Split::rows).sum());
    group.gauge(
        "elapsedSecondsSinceLastSplitDiscovery",
        () -> TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - lastDiscoveryNanos));
    MetricGroup table = group.addGroup("table", tableName);
    table.gauge("snapshotsBehind", () -> unfinished().size());
    table.gauge(
        "millisBehind",
        () ->
            unfinished().stream()
                .findFirst()
                .map(oldest -> Math.max(0, System.currentTimeMillis() - oldest.timestampMillis()))
                .orElse(0L));
  }

  void planned(SplitPlanner.Step step) {
    ancestry = step.ancestry();
    if (!step.splits().isEmpty()) {
      lastDiscoveryNanos = System.nanoTime();
    }
  }

  void update(List<Split> splits, Optional<ReadStart> emittedUpTo) {
    unassigned = splits;
    emittedUpTo.ifPresent(start -> emitted = start);
  }

  /** Oldest first. */
  private List<Snapshot> unfinished() {
    Ancestry known = ancestry;
    ReadStart start = emitted;
    return known == null || start == null ? List.of() : known.find(start).orElse(List.of());
  }
}
