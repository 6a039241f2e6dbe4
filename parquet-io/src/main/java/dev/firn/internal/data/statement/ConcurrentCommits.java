package dev.firn.internal.data.statement;

import dev.firn.FirnException;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestLists;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.scan.FileTask;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks the snapshots since the one that a statement read. None may have added or removed rows
 * that the statement replaces, nor removed a file or deleted rows of one in which it deletes by
 * position.
 */
final class ConcurrentCommits {
  private final Statement statement;
  private final Optional<RowScope> scope;
  private final Map<String, FileTask> touched;
  private final Set<Long> checked = new HashSet<>();

  ConcurrentCommits(Statement statement, Optional<RowScope> scope, Map<String, FileTask> touched) {
    this.statement = statement;
    this.scope = scope;
    this.touched = touched;
  }

  void check(Attempt attempt) throws IOException {
    if (scope.isEmpty() && touched.isEmpty()) {
      return;
    }
    for (Snapshot snapshot : since(attempt.base())) {
      if (!checked.contains(snapshot.snapshotId())) {
        check(attempt, snapshot);
        checked.add(snapshot.snapshotId());
      }
    }
  }

  private List<Snapshot> since(TableMetadata table) {
    Long read = statement.readSnapshotId();
    List<Snapshot> ancestors =
        table
            .history()
            .parentOn(statement.branch())
            .map(table.history()::ancestors)
            .orElse(List.of());
    List<Snapshot> newer =
        ancestors.stream()
            .takeWhile(snapshot -> !Objects.equals(snapshot.snapshotId(), read))
            .toList();
    boolean reached =
        newer.size() < ancestors.size()
            || (newer.isEmpty() ? read == null : follows(newer.get(newer.size() - 1), read));
    if (!reached) {
      throw new OvertakenException(
          table, "it has been rolled back, or the snapshots since cannot all be checked");
    }
    return newer;
  }

  private static boolean follows(Snapshot snapshot, @Nullable Long parentId) {
    return parentId == null ? snapshot.isFirst() : parentId.equals(snapshot.parentId());
  }

  private void check(Attempt attempt, Snapshot snapshot) throws IOException {
    TableMetadata table = attempt.base();
    DeleteIndex newDeletes = new DeleteIndex(table.layout());
    boolean changesRows = !snapshot.changesNoRow();
    for (ManifestFile manifest : ManifestLists.read(attempt.storage(), snapshot)) {
      if (manifest.addedSnapshotId() != snapshot.snapshotId()) {
        continue;
      }
      ManifestReader reader = new ManifestReader(attempt.storage(), table.layout(), manifest);
      for (ManifestEntry entry = reader.next(); entry != null; entry = reader.next()) {
        if (entry.status() == ManifestEntry.Status.EXISTING
            || entry.snapshotId() != snapshot.snapshotId()) {
          continue;
        }
        if (touched.containsKey(entry.file().location())) {
          throw overtaken(table, snapshot, "removed " + entry.file().location());
        }
        if (changesRows && isInScope(entry)) {
          throw overtaken(
              table, snapshot, "added or deleted rows among those that the statement replaces");
        }
        if (entry.deletes() != null && entry.isLive()) {
          newDeletes.add(entry.deletes());
        }
      }
    }
    for (FileTask task : touched.values()) {
      if (!newDeletes
          .forEntry(ManifestEntry.added(0, task.sequenceNumber(), task.file()))
          .isEmpty()) {
        throw overtaken(table, snapshot, "deleted rows of " + task.file().location());
      }
    }
  }

  private boolean isInScope(ManifestEntry entry) {
    return scope
        .filter(
            rows ->
                entry.deletes() == null
                    ? rows.mayHold(entry.file())
                    : rows.partitionMayHold(entry.file()))
        .isPresent();
  }

  private static FirnException overtaken(TableMetadata table, Snapshot snapshot, String what) {
    return new OvertakenException(table, "snapshot " + snapshot.snapshotId() + " has " + what);
  }
}
