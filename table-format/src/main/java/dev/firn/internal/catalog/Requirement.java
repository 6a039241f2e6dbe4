package dev.firn.internal.catalog;

import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What must still be true of a table for a commit to apply. */
public sealed interface Requirement {
  /**
   * Checks this requirement.
   *
   * @throws CommitConflictException if it does not hold
   */
  void check(TableMetadata metadata);

  /** The table has not been replaced by another of its name. */
  record TableUuid(String uuid) implements Requirement {
    @Override
    public void check(TableMetadata metadata) {
      if (!metadata.uuid().equalsIgnoreCase(uuid)) {
        throw new CommitConflictException("The table's UUID is no longer " + uuid);
      }
    }
  }

  /** A ref has not moved or, with a null id, still does not exist. */
  record RefSnapshotId(String ref, @Nullable Long snapshotId) implements Requirement {
    @Override
    public void check(TableMetadata metadata) {
      Long actual = metadata.history().head(ref).map(Snapshot::snapshotId).orElse(null);
      if (!Objects.equals(actual, snapshotId)) {
        throw new CommitConflictException(
            "Ref '" + ref + "' moved from snapshot " + snapshotId + " to " + actual);
      }
    }
  }
}
