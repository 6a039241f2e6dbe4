package dev.firn.internal.sink.commit;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.upsert.UpsertResolver;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.sink.plan.CommitSettings;
import dev.firn.internal.sink.plan.WatermarkRule;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.Completeness;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SinkRegistry;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers one table's results into a batch for each checkpoint, and makes the {@link CommitTask}s
 * that add the batches to the table in order. {@link TableCommitters} runs those.
 *
 * <p>One thread may gather while another commits. No lock is held while the table is accessed, so
 * checkpoints go on through an outage of the catalog.
 */
final class TableCommitter implements Closeable {
  static final long NO_WATERMARK = WatermarkRule.NONE;

  private static final FileChanges NO_FILES = FileChanges.append(List.of());

  private static final long LIVE_FILE_BYTES = 1_000;
  private static final int MIN_LATE_ROWS_TO_WARN = 10;
  private static final Logger LOG = LoggerFactory.getLogger(TableCommitter.class);

  private final Table table;
  private final CommitSettings settings;
  private final CommitMetrics metrics;
  private final SinkRegistry.Registration registration;
  private final String runId = UUID.randomUUID().toString();
  private final WriteResources resources;
  private final KeyFileCleanup keyFileCleanup = new KeyFileCleanup();
  private final CommitHook hook;
  private final Heartbeat heartbeat;
  private final List<WriteResult> received = new ArrayList<>();

  /**
   * The branch's completeness watermark when this committer started. Rows behind it count as late,
   * even in a batch job.
   */
  private final long completenessAtStart;

  private volatile UpsertResolver resolver;
  private CommitterState state;
  private long recordedWatermark = NO_WATERMARK;
  private boolean ended;
  private boolean warnedOfLateRows;

  /** What the latest attempt added to the table. Only the committing thread uses this. */
  private List<PendingBatch> published = List.of();

  private FileChanges publishedFiles = NO_FILES;
  private final Map<String, DataFile> copies = new HashMap<>();

  TableCommitter(
      CommitTarget target, CommitMetrics metrics, String operatorId, WriteResources resources) {
    hook = target.hook;
    table = target.table;
    settings = target.plan.commit();
    this.metrics = metrics;
    state = target.state;
    registration = new SinkRegistry.Registration(state.sink(), target.plan.ownerId(), operatorId);
    resolver = new UpsertResolver(state.sink().branch(), resources);
    this.resources = resources;
    completenessAtStart =
        Completeness.read(table.metadata(), settings.branch())
            .map(Completeness::watermark)
            .orElse(NO_WATERMARK);
    heartbeat = new Heartbeat(settings.heartbeatCheckpoints());
  }

  /**
   * Checks the state against the table, and returns the commit that registers the sink and adds
   * what a restored checkpoint left pending. Only a job without checkpoints may leave this out.
   */
  CommitTask recoveryCommit() {
    CommitterState restored = state();
    ProgressCheck.checkRestored(table.metadata(), restored, settings.branch());
    int count = restored.pending().size();
    metrics.received(PendingBatch.results(restored.pending()).size());
    Optional<AcceptedReplay> replay =
        Optional.ofNullable(settings.acceptedReplay()).map(AcceptedReplay::new);
    return task(
        restored.pending(),
        false,
        attempt -> {
          Rollbacks.recordUnconditionally(attempt, settings.branch());
          if (replay.isPresent() && replay.get().covers(attempt.result(), restored)) {
            LOG.warn(
                "Sink {} continues from state that differs from {}, as '{}' allows",
                restored.sink(),
                table,
                CommitSettings.ACCEPT_REPLAY);
            publish(
                attempt,
                AcceptedReplay.missing(attempt.storage(), attempt.result(), restored),
                replay.get().batch());
          } else {
            publishUnlessCommitted(attempt, restored, count);
          }
        },
        after -> started(restored, replay, after));
  }

  private synchronized void started(
      CommitterState restored, Optional<AcceptedReplay> replay, TableMetadata after) {
    Optional<BatchId> recorded = SinkProgress.read(after, restored.sink()).map(SinkProgress::batch);
    state =
        recorded.isPresent() && recorded.equals(replay.map(AcceptedReplay::batch))
            ? new CommitterState(restored.sink(), restored.tableUuid(), recorded.get(), List.of())
            : restored.afterCommitting(restored.pending().size());
    recordedWatermark = SinkProgress.watermark(after, restored.sink()).orElse(NO_WATERMARK);
  }

  /** Whether results have come since the last checkpoint. */
  synchronized boolean hasResults() {
    return !received.isEmpty();
  }

  synchronized CommitterState state() {
    return state;
  }

  synchronized void add(WriteResult result) {
    if (!result.tableUuid().equalsIgnoreCase(state.tableUuid())) {
      throw new FirnException(
          "Files for the table "
              + result.tableUuid()
              + " reached the committer of "
              + state.tableUuid());
    }
    received.add(result.countingLateRows(Math.max(completenessAtStart, recordedWatermark)));
    metrics.received(1);
  }

  /** Closes the batch of a checkpoint, and returns the state to keep in it. */
  synchronized CommitterState checkpoint(long checkpointId, long watermark) {
    // As inputs end one by one, the watermark jumps ahead to that of the last, so it is not
    // recorded.
    closeBatch(new BatchId(runId, checkpointId), ended ? NO_WATERMARK : watermark);
    keyFileCleanup.checkpointTaken(checkpointId);
    return state;
  }

  /** The checkpoint that was just taken is a savepoint, which may be restored at any time. */
  synchronized void keepFilesOfPendingBatches() {
    keyFileCleanup.keep(state.pending());
  }

  /**
   * The commit of every batch up to a completed checkpoint, since earlier ones may have been
   * aborted. Empty if there is nothing to commit.
   */
  synchronized Optional<CommitTask> commitFor(long checkpointId) {
    List<PendingBatch> due =
        state.pending().stream()
            .takeWhile(batch -> batch.id().checkpointId() <= checkpointId)
            .toList();
    boolean last = ended && received.isEmpty() && due.size() == state.pending().size();
    if (!last && due.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        task(
            due,
            last,
            attempt -> {
              Rollbacks.recordSinceLastSink(attempt, settings.branch());
              // Each attempt reads the state again, since another run may commit a newer batch.
              publishUnlessCommitted(attempt, state(), due.size());
            },
            after -> committed(due, last ? Long.MAX_VALUE : checkpointId)));
  }

  synchronized boolean hasObsoleteKeyFiles() {
    return !keyFileCleanup.isEmpty();
  }

  /** No more results will come. The checkpoint that commits the last ones retires the sink. */
  synchronized void endOfInput() {
    ended = true;
  }

  /**
   * Ends the input of a job that takes no checkpoints, with a batch for {@link
   * BatchId#END_OF_INPUT}.
   *
   * @param jobRunId is the same when the job is retried, so that it commits once
   */
  synchronized void endWithoutCheckpoint(String jobRunId) {
    ended = true;
    closeBatch(new BatchId(jobRunId, BatchId.END_OF_INPUT), NO_WATERMARK);
  }

  /** The size of the key index on local disk. Any thread may call this. */
  long indexBytes() {
    return resolver.indexBytes();
  }

  /** An estimate of what {@link #release} frees, for the thread that has just committed. */
  long heapBytes() {
    // Beside its index, the resolver has a description of each live file.
    String files =
        table.metadata().history().head(settings.branch()).stream()
            .map(head -> head.summary().getOrDefault("total-data-files", ""))
            .filter(count -> indexBytes() > 0 && count.matches("\\d{1,12}"))
            .findFirst()
            .orElse("0");
    return table.heapBytes() + LIVE_FILE_BYTES * Long.parseLong(files);
  }

  /**
   * Lets go of the table's metadata and key index, which the next commit reads again. No commit may
   * be under way.
   */
  synchronized void release() throws IOException {
    close();
    resolver = new UpsertResolver(settings.branch(), resources);
    published = List.of();
    publishedFiles = NO_FILES;
    table.release();
  }

  /** No commit may be under way. */
  @Override
  public synchronized void close() throws IOException {
    resolver.close();
  }

  private void committed(List<PendingBatch> batches, long completedCheckpointId)
      throws IOException {
    synchronized (this) {
      state = state.afterCommitting(batches.size());
      keyFileCleanup.committed(batches);
    }
    if (!batches.isEmpty()) {
      hook.committed(batches.get(batches.size() - 1).id());
    }
    deleteObsoleteKeyFiles(completedCheckpointId);
  }

  void deleteObsoleteKeyFiles(long completedCheckpointId) {
    List<String> unneeded;
    synchronized (this) {
      unneeded = keyFileCleanup.takeUnneededAt(completedCheckpointId);
    }
    if (!unneeded.isEmpty()) {
      table.storageForCommits().deleteQuietly(unneeded);
    }
  }

  private void closeBatch(BatchId id, long watermark) {
    EventTimes times = EventTimes.of(received);
    if (!warnedOfLateRows
        && times.lateRows() >= MIN_LATE_ROWS_TO_WARN
        && times.lateRows() > times.rows() / 2) {
      warnedOfLateRows = true;
      LOG.warn(
          "{} of the {} rows of a checkpoint for {} are late. If the table's event time lags behind the job's, as the start of a window does, set the sink option 'watermark-delay'",
          times.lateRows(),
          times.rows(),
          table);
    }
    if (heartbeat.isBatchDue(!received.isEmpty(), recordedWatermark, watermark)) {
      state =
          state.plus(
              new PendingBatch(
                  id,
                  watermark == NO_WATERMARK ? null : watermark,
                  System.currentTimeMillis(),
                  received));
      received.clear();
      recordedWatermark = Math.max(recordedWatermark, watermark);
    }
  }

  private void publishUnlessCommitted(Attempt attempt, CommitterState known, int count)
      throws IOException {
    int committed = ProgressCheck.countCommitted(attempt.result(), known);
    if (committed < count) {
      publish(
          attempt, known.pending().subList(committed, count), known.pending().get(count - 1).id());
    }
  }

  private void publish(Attempt attempt, List<PendingBatch> batches, BatchId recordedAs)
      throws IOException {
    publishedFiles =
        new BatchPublisher(
                table, resolver, registration.sink(), runId, settings.snapshotProperties(), hook)
            .publish(attempt, batches, recordedAs, copies);
    published = batches;
  }

  private CommitTask task(
      List<PendingBatch> due, boolean last, Operation batches, CommitTask.OnSuccess onSuccess) {
    long startNanos = System.nanoTime();
    int results = PendingBatch.results(due).size();
    AtomicReference<TableMetadata> base = new AtomicReference<>();
    return new CommitTask(
        table,
        settings.retryPolicy(),
        attempt -> {
          published = List.of();
          publishedFiles = NO_FILES;
          base.set(attempt.base());
          hook.check(attempt.base());
          batches.prepare(attempt);
          updateRegistry(attempt, last);
        },
        () -> metrics.retried(results),
        () -> metrics.failed(results),
        after -> {
          copies.clear();
          metrics.committed(results, published, publishedFiles, startNanos);
          resolver.committed(table.storageForCommits(), after);
          TableMetadata before = requireNonNull(base.getAndSet(null));
          if (!published.isEmpty()) {
            ProgressCheck.checkNoneReplaced(before, after, registration.sink());
          }
          onSuccess.accept(after);
        });
  }

  /**
   * Every commit but the last registers the sink again, which undoes a zombie task's registration
   * or a mistaken retirement.
   */
  private void updateRegistry(Attempt attempt, boolean last) {
    if (!last) {
      SinkRegistry.register(attempt, registration);
    }
    // This comes before the sink is retired, so that the end of its input does not advance
    // completeness.
    Completeness.update(attempt, settings.branch());
    if (last) {
      SinkRegistry.retire(attempt, registration.sink());
    }
  }
}
