package dev.firn.internal.sink.commit;

import dev.firn.internal.data.upsert.FlushedFiles;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.OrphanAge;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.storage.FileInfo;
import dev.firn.internal.table.storage.InputFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The files of batches that an earlier run has left pending. They may have waited in a savepoint
 * for long, so each must be found. A data file that expiry or orphan cleanup may be deleting at
 * this moment is committed as a copy, since no check could rule that out.
 */
final class RestoredFiles {

  private final Attempt attempt;
  private final boolean isReplay;
  private final Map<String, DataFile> copies;
  private final Set<String> toCopy = new HashSet<>();

  /**
   * @param isReplay if so, the files may be in snapshots that were rolled back, and are expiring
   * @param copies by the original's location. They serve all the attempts at a commit, which could
   *     otherwise lose to other writers for ever. Orphan cleanup takes those that stay unused
   */
  RestoredFiles(Attempt attempt, boolean isReplay, Map<String, DataFile> copies) {
    this.copies = copies;
    this.attempt = attempt;
    this.isReplay = isReplay;
  }

  /**
   * If the table has changed, the commit loop retries on a missing file, since a zombie task may
   * have committed it and compaction replaced it.
   */
  void check(PendingBatch batch) throws IOException {
    WrittenFiles files = PendingBatch.files(List.of(batch));
    // That the sink is registered is no help, since a job that starts from older state can take its
    // place during the commit.
    Instant safeSince = Instant.now().minus(OrphanAge.SAFE_TO_COMMIT);
    // The whole output of a long batch job is too much for one committer to copy.
    boolean isOfCheckpoint = batch.id().checkpointId() != BatchId.END_OF_INPUT;
    for (DataFile file : files.dataFiles()) {
      FileInfo found = find(file, file.recordCount() + " rows would be lost");
      if (isReplay || (isOfCheckpoint && found.modified().isBefore(safeSince))) {
        toCopy.add(file.location());
      }
    }
    for (DeleteFile keys : files.deleteFiles()) {
      find(
          keys.file(),
          keys.file().recordCount()
              + " changes would be lost. Such a file is deleted once its changes are committed and a later checkpoint is complete, so after a rollback restore the newest checkpoint or a savepoint");
    }
  }

  /** The flushes, with copies in the place of the checked files that could be deleted. */
  List<FlushedFiles> secure(List<FlushedFiles> flushes) throws IOException {
    if (toCopy.isEmpty()) {
      return flushes;
    }
    List<FlushedFiles> secured = new ArrayList<>();
    for (FlushedFiles flush : flushes) {
      List<DataFile> dataFiles = new ArrayList<>();
      for (DataFile file : flush.files().dataFiles()) {
        dataFiles.add(toCopy.contains(file.location()) ? copy(file) : file);
      }
      secured.add(
          new FlushedFiles(
              flush.schemaId(), new WrittenFiles(dataFiles, flush.files().deleteFiles())));
    }
    return secured;
  }

  private FileInfo find(DataFile file, String consequence) throws IOException {
    return attempt
        .storage()
        .stat(file.location())
        .filter(found -> found.length() == file.sizeBytes())
        .orElseThrow(
            () ->
                new NoSuchFileException(
                    file.location(),
                    null,
                    "the file is missing or incomplete, and " + consequence));
  }

  private DataFile copy(DataFile file) throws IOException {
    DataFile copy = copies.get(file.location());
    if (copy == null) {
      copy = file.at(DataFileNames.copyOf(file.location()));
      try (InputFile original = attempt.storage().open(file.location())) {
        attempt.storage().write(copy.location(), original);
      }
      copies.put(file.location(), copy);
    }
    return copy;
  }
}
