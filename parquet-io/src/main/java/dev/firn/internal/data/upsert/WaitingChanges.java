package dev.firn.internal.data.upsert;

import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SnapshotStamp;
import dev.firn.internal.table.progress.TombstoneFiles;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps, in a file that a table property names, what {@link PrimaryKeyUpdates} leaves for a later
 * commit.
 */
final class WaitingChanges {
  private static final String OWNER = "waiting";

  private final String branch;
  private final String list;
  private TombstoneFiles.@Nullable Entry written;
  private List<String> replaced = List.of();

  WaitingChanges(String branch) {
    this.branch = branch;
    list = TombstoneFiles.waitingOf(branch);
  }

  boolean areIn(TableMetadata table) {
    return !table.schema().identifierFieldIds().isEmpty()
        && TombstoneFiles.read(table, list).isPresent();
  }

  /** None after a rollback, which takes back what the changes had been waiting to follow. */
  List<DataFile> files(TableMetadata table) {
    return TombstoneFiles.read(table, list).stream()
        .filter(stored -> stored.keyIds().equals(Set.copyOf(table.schema().identifierFieldIds())))
        .filter(stored -> !Rollbacks.isRolledBack(table, stored.stamp(), branch))
        .flatMap(stored -> stored.files().stream())
        .map(file -> Tombstones.describe(table, file))
        .toList();
  }

  void write(Attempt attempt, StructVector changes) throws IOException {
    written = null;
    if (changes.size() > 0) {
      StructType columns =
          PrimaryKeyUpdates.columns(PrimaryKey.of(attempt.result().schema()).orElseThrow());
      written =
          Tombstones.write(
              attempt, OWNER, columns, Long.MAX_VALUE, writer -> writer.accept(changes));
    }
  }

  /** Whether the last call to {@link #write} had any changes. */
  boolean areLeft() {
    return written != null;
  }

  /** Ends an attempt. */
  void record(Attempt attempt, Snapshot snapshot) {
    TableMetadata table = attempt.result();
    replaced = locations(table);
    if (written != null) {
      attempt.add(
          new TombstoneFiles(
                  SnapshotStamp.of(snapshot),
                  Set.copyOf(table.schema().identifierFieldIds()),
                  List.of(written))
              .toUpdate(list));
    } else if (!replaced.isEmpty()) {
      attempt.removeProperties(Set.of(TombstoneFiles.property(list)));
    }
  }

  void deleteReplacedFile(Storage storage, TableMetadata after) {
    if (!replaced.isEmpty() && !replaced.equals(locations(after))) {
      storage.deleteQuietly(replaced);
    }
    replaced = List.of();
  }

  private List<String> locations(TableMetadata table) {
    return TombstoneFiles.read(table, list).stream()
        .flatMap(stored -> stored.files().stream())
        .map(file -> file.location(table))
        .toList();
  }
}
