package dev.firn.internal.table.metadata;

import org.jspecify.annotations.Nullable;

/** A branch or a tag, with the retention that it overrides. */
public record SnapshotRef(
    long snapshotId,
    boolean isBranch,
    @Nullable Integer minSnapshotsToKeep,
    @Nullable Long maxSnapshotAgeMillis,
    @Nullable Long maxRefAgeMillis) {
  public static final String MAIN = "main";

  public static SnapshotRef branch(long snapshotId) {
    return new SnapshotRef(snapshotId, true, null, null, null);
  }

  public SnapshotRef movedTo(long newSnapshotId) {
    return new SnapshotRef(
        newSnapshotId, isBranch, minSnapshotsToKeep, maxSnapshotAgeMillis, maxRefAgeMillis);
  }
}
