package dev.firn.internal.ingest.replay;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.DeletePublisher;
import dev.firn.internal.data.delete.LiveFile;
import dev.firn.internal.data.delete.LiveFiles;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Deletes rows of a quarantine, in one attempt at a commit. */
final class RowRemoval {
  private final Attempt attempt;
  private final LiveFiles files = new LiveFiles();
  private final Map<LiveFile, Positions> deleted = new LinkedHashMap<>();

  RowRemoval(Attempt attempt) throws IOException {
    this.attempt = attempt;
    if (attempt.base().formatVersion() < 2) {
      throw new FirnException(
          "Rows cannot be deleted from the quarantine "
              + attempt.base().location()
              + " in format version 1. Set its format-version to 2");
    }
    files.follow(attempt, attempt.storage(), SnapshotRef.MAIN, Set.of());
  }

  /**
   * Adds an empty snapshot, from which rows that are deleted next can be restored. The current one
   * may be old enough to expire at once.
   */
  static Snapshot keepRowsInHistory(Attempt attempt) throws IOException {
    return attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(List.of()), Map.of());
  }

  /** The rows that the quarantine has for a table now. */
  BadRows rowsFor(String target) throws IOException {
    return BadRows.of(
        attempt.storage(), attempt.base(), attempt.base().history().current(), target);
  }

  void deleteLast(BadRows rows) {
    deleted
        .computeIfAbsent(files.get(rows.location()).orElseThrow(), file -> new Positions())
        .add(rows.position());
  }

  /** Adds a snapshot, unless it would have neither a deleted row nor a summary. */
  void finish(List<DataFile> added, Map<String, String> summary) throws IOException {
    if (!deleted.isEmpty() || !summary.isEmpty()) {
      added.forEach(files::addUncommitted);
      attempt.addSnapshot(
          SnapshotRef.MAIN,
          deleted.isEmpty()
              ? FileChanges.append(added)
              : DeletePublisher.publish(attempt, SnapshotRef.MAIN, files, added, deleted, false),
          summary);
    }
  }
}
