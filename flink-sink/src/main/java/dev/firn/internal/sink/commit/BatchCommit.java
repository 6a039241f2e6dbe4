package dev.firn.internal.sink.commit;

import dev.firn.FirnException;
import dev.firn.internal.catalog.Update;
import dev.firn.internal.commit.Attempt;
import dev.firn.internal.commit.FileChanges;
import dev.firn.internal.commit.Operation;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.SnapshotRef;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the first pending batches as one snapshot, leaving out those that are already in.
 *
 * <p>On every attempt the table's {@link SinkProgress} must name a batch that this state knows:
 * either the last one committed, or a pending one whose commit went unconfirmed. Anything else
 * means that the state and the table have parted ways, and going on would lose or duplicate rows.
 * The record changes only with the branch, so requiring the branch unmoved keeps the check valid.
 */
final class BatchCommit implements Operation {
  private static final String BRANCH = SnapshotRef.MAIN;

  private final Storage storage;
  private final CommitterState state;
  private final int count;
  private final String runId;
  private final String progressKey;

  BatchCommit(Storage storage, CommitterState state, int count, String runId) {
    this.storage = storage;
    this.state = state;
    this.count = count;
    this.runId = runId;
    this.progressKey = SinkProgress.key(state.sinkId(), BRANCH);
  }

  @Override
  public void prepare(Attempt attempt) throws IOException {
    Optional<SinkProgress> progress = SinkProgress.read(attempt.base().properties(), progressKey);
    int committed = countCommitted(attempt.base(), progress);
    if (committed >= count) {
      return;
    }
    List<PendingBatch> batches = state.pending().subList(committed, count);
    List<DataFile> files = new ArrayList<>();
    for (PendingBatch batch : batches) {
      checkFilesExist(batch);
      files.addAll(batch.dataFiles());
    }
    BatchId newest = batches.get(batches.size() - 1).id();
    Long watermark =
        Stream.concat(
                progress.map(SinkProgress::watermark).stream(),
                batches.stream().map(PendingBatch::watermark))
            .filter(Objects::nonNull)
            .max(Long::compare)
            .orElse(null);

    Snapshot snapshot =
        attempt.addSnapshot(BRANCH, FileChanges.append(files), summary(batches, newest, watermark));
    SinkProgress next =
        new SinkProgress(
            newest,
            snapshot.snapshotId(),
            snapshot.sequenceNumber(),
            snapshot.timestampMillis(),
            watermark);
    attempt.add(new Update.SetProperties(Map.of(progressKey, next.toJson())));
  }

  /** How many of the pending batches the table already holds. */
  private int countCommitted(TableMetadata table, Optional<SinkProgress> found) {
    if (found.isEmpty()) {
      if (state.lastCommitted() != null) {
        throw refusal(
            table,
            "its property '"
                + progressKey
                + "', which says what this sink has committed, has been removed");
      }
      return 0;
    }
    SinkProgress progress = found.get();
    if (progress.isDisprovedBy(table.history(), BRANCH)) {
      throw refusal(
          table,
          "it has been rolled back past snapshot "
              + progress.snapshotId()
              + ", which this sink committed");
    }
    int position =
        state.pending().stream().map(PendingBatch::id).toList().indexOf(progress.batch());
    if (position < 0 && !progress.batch().equals(state.lastCommitted())) {
      throw refusal(
          table,
          "another run of this sink has committed checkpoint "
              + progress.batch().checkpointId()
              + ", which this run's state does not know. The state is older than the table, or two jobs were restored from it");
    }
    return position + 1;
  }

  /**
   * Files that have waited in a savepoint, or through a long batch job, may have been cleaned up.
   */
  private void checkFilesExist(PendingBatch batch) throws IOException {
    if (batch.id().runId().equals(runId)) {
      return;
    }
    for (DataFile file : batch.dataFiles()) {
      if (storage
          .stat(file.location())
          .filter(found -> found.length() == file.sizeBytes())
          .isEmpty()) {
        throw new FirnException(
            "Cannot commit "
                + file.location()
                + ": the file is missing or incomplete, and "
                + file.recordCount()
                + " rows would be lost");
      }
    }
  }

  private Map<String, String> summary(
      List<PendingBatch> batches, BatchId newest, @Nullable Long watermark) {
    Map<String, Long> counters = new HashMap<>();
    for (PendingBatch batch : batches) {
      batch
          .results()
          .forEach(
              result ->
                  result.counters().forEach((key, value) -> counters.merge(key, value, Long::sum)));
    }
    Map<String, String> summary = new HashMap<>();
    counters.forEach((key, value) -> summary.put(key, value.toString()));
    summary.put("firn.sink-id", state.sinkId());
    summary.put("firn.run-id", newest.runId());
    if (newest.checkpointId() != BatchId.END_OF_INPUT) {
      summary.put("firn.checkpoint-id", String.valueOf(newest.checkpointId()));
    }
    if (watermark != null) {
      summary.put("firn.watermark", watermark.toString());
    }
    return summary;
  }

  private static FirnException refusal(TableMetadata table, String reason) {
    return new FirnException(
        "Refusing to write to "
            + table.location()
            + ": "
            + reason
            + ". Restore the newest checkpoint or, to write regardless, start the job without state");
  }
}
