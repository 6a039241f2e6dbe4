package dev.firn.internal.maintenance.compaction;

import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Tells whether files have been in a table since before some instant. */
final class FileAges {
  private final Storage storage;
  private final Instant limit;
  private final long oldUpTo;
  private final Map<String, Boolean> asked = new HashMap<>();

  FileAges(Storage storage, History history, Instant limit) {
    this.storage = storage;
    this.limit = limit;
    oldUpTo =
        history.snapshots().values().stream()
            .filter(snapshot -> snapshot.timestampMillis() <= limit.toEpochMilli())
            .mapToLong(Snapshot::sequenceNumber)
            .max()
            .orElse(-1);
  }

  /** History spares a request where it reaches back far enough, which it often does not. */
  boolean isOld(DataFile file, long sequenceNumber) {
    return sequenceNumber <= oldUpTo
        || asked.computeIfAbsent(file.location(), this::wasWrittenBefore);
  }

  /** A file that cannot be looked at now waits for the next plan. */
  private boolean wasWrittenBefore(String location) {
    try {
      return storage.stat(location).filter(file -> file.modified().isBefore(limit)).isPresent();
    } catch (IOException e) {
      return false;
    }
  }
}
