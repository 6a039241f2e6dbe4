package dev.firn.internal.table.metadata;

import java.util.AbstractMap;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Snapshots in the order in which they were added. Its type shows that it is immutable, so the
 * steps of a commit can share thousands of them without a defensive copy for each.
 */
final class SnapshotsById extends AbstractMap<Long, Snapshot> {
  private final Map<Long, Snapshot> snapshots;

  private SnapshotsById(Map<Long, Snapshot> owned) {
    snapshots = Collections.unmodifiableMap(owned);
  }

  static SnapshotsById copyOf(Map<Long, Snapshot> snapshots) {
    return snapshots instanceof SnapshotsById immutable
        ? immutable
        : new SnapshotsById(new LinkedHashMap<>(snapshots));
  }

  static SnapshotsById plus(Map<Long, Snapshot> snapshots, Snapshot added) {
    Map<Long, Snapshot> all = new LinkedHashMap<>(snapshots);
    all.put(added.snapshotId(), added);
    return new SnapshotsById(all);
  }

  @Override
  public @Nullable Snapshot get(@Nullable Object id) {
    return snapshots.get(id);
  }

  @Override
  public boolean containsKey(@Nullable Object id) {
    return snapshots.containsKey(id);
  }

  @Override
  public Set<Entry<Long, Snapshot>> entrySet() {
    return snapshots.entrySet();
  }

  @Override
  public Collection<Snapshot> values() {
    return snapshots.values();
  }
}
