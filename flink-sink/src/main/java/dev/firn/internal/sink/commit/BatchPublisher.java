package dev.firn.internal.sink.commit;

import dev.firn.internal.data.upsert.UpsertResolver;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.Completeness;
import dev.firn.internal.table.progress.CopyOrigin;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds pending batches to a commit attempt as one snapshot, with the table property that records
 * the sink's progress.
 */
final class BatchPublisher {
  private final Table table;
  private final UpsertResolver resolver;
  private final SinkId sink;
  private final String runId;
  private final Map<String, String> snapshotProperties;
  private final CommitHook hook;

  BatchPublisher(
      Table table,
      UpsertResolver resolver,
      SinkId sink,
      String runId,
      Map<String, String> snapshotProperties,
      CommitHook hook) {
    this.hook = hook;
    this.table = table;
    this.resolver = resolver;
    this.sink = sink;
    this.runId = runId;
    this.snapshotProperties = snapshotProperties;
  }

  /**
   * Adds one snapshot, and returns its changes. After this, the table's record names {@code
   * recordedAs} as the sink's newest batch. {@code copies} are those of {@link RestoredFiles}.
   */
  FileChanges publish(
      Attempt attempt, List<PendingBatch> batches, BatchId recordedAs, Map<String, DataFile> copies)
      throws IOException {
    TableMetadata base = attempt.result();
    List<BatchId> runs = new ArrayList<>();
    boolean isReplay = batches.stream().noneMatch(batch -> batch.id().equals(recordedAs));
    RestoredFiles restored = new RestoredFiles(attempt, isReplay, copies);
    for (PendingBatch batch : batches) {
      if (!batch.id().runId().equals(runId)) {
        checkNotOfOriginal(base, batch);
        restored.check(batch);
      }
      runs.add(0, batch.id());
    }
    SinkProgress.read(base, sink).ifPresent(progress -> runs.addAll(progress.runs()));
    List<WriteResult> results = PendingBatch.results(batches);
    SchemaCheck.check(attempt, results);
    Long watermark =
        Stream.concat(
                SinkProgress.watermark(base, sink).stream(),
                batches.stream().map(PendingBatch::watermark))
            .filter(Objects::nonNull)
            .max(Long::compare)
            .orElse(null);

    Map<String, String> summary = summary(results, recordedAs, watermark);
    if (watermark != null) {
      Completeness.leastWatermark(base, sink, watermark)
          .ifPresent(least -> summary.put(Completeness.SUMMARY_KEY, least.toString()));
    }
    summary.putAll(hook.summary(recordedAs));
    // The properties are set first, since one may be a truncation that the resolver must apply.
    Map<String, String> properties = new HashMap<>();
    results.forEach(result -> properties.putAll(result.properties()));
    if (!properties.isEmpty()) {
      attempt.add(new Update.SetProperties(properties));
    }
    UpsertResolver.Published published =
        resolver.publish(
            attempt, table.storage(), restored.secure(PendingBatch.flushes(batches)), summary);
    Snapshot snapshot = published.snapshot();
    hook.record(attempt, snapshot, recordedAs);
    attempt.add(
        new SinkProgress(recordedAs, SnapshotStamp.of(snapshot), watermark, runs).toUpdate(sink));
    return published.changes();
  }

  /**
   * A copied table has the UUID of its original, so the original's state fits it. But it must not
   * take the original's files, which a drop of that table deletes.
   */
  private void checkNotOfOriginal(TableMetadata base, PendingBatch batch) {
    CopyOrigin origin = CopyOrigin.read(base).orElse(null);
    if (origin != null
        && PendingBatch.files(List.of(batch)).dataFiles().stream()
            .anyMatch(file -> origin.owns(file.location(), base))) {
      throw new StateMismatchException(
          base,
          "the sink's state has rows that were written for "
              + origin.location()
              + ", but are missing from this copy of it",
          "Stop the job on the original with a savepoint, run 'firn copy' again, and restore that savepoint");
    }
  }

  private Map<String, String> summary(
      List<WriteResult> results, BatchId newest, @Nullable Long watermark) {
    Map<String, Long> numbers = new HashMap<>();
    results.forEach(
        result -> result.counters().forEach((key, value) -> numbers.merge(key, value, Long::sum)));
    if (newest.checkpointId() != BatchId.END_OF_INPUT) {
      numbers.put("firn.checkpoint-id", newest.checkpointId());
    }
    if (watermark != null) {
      numbers.put("firn.watermark", watermark);
    }
    EventTimes times = EventTimes.of(results);
    if (times.rows() > 0) {
      numbers.put("firn.min-event-time", times.min());
      numbers.put("firn.max-event-time", times.max());
      numbers.put("firn.late-records", times.lateRows());
    }
    Map<String, String> summary = new HashMap<>(snapshotProperties);
    numbers.forEach((key, value) -> summary.put(key, value.toString()));
    summary.put(SinkId.SUMMARY_KEY, sink.name());
    summary.put("firn.run-id", newest.runId());
    return summary;
  }
}
