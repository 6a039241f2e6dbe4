package dev.firn.sink;

import static dev.firn.sink.Pipeline.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.testing.CheckpointGate;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoints that abort, overlap or overtake rows. */
@ExtendWith(SharedCluster.class)
class CheckpointsTest {
  private static final Map<Long, CompletableFuture<Void>> OUTCOMES = new ConcurrentHashMap<>();

  @TempDir Path directory;
  private Pipeline job;

  @BeforeEach
  void createPipeline() {
    OUTCOMES.clear();
    job = new Pipeline(directory, 2);
    job.beforeSink =
        rows ->
            rows.transform(
                    "Gate",
                    Pipeline.ROWS,
                    new CheckpointGate(
                        id -> OUTCOMES.getOrDefault(id, CompletableFuture.completedFuture(null))))
                .uid("gate");
    job.configuration
        .set(CheckpointingOptions.MAX_CONCURRENT_CHECKPOINTS, 3)
        .set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, 10);
  }

  /** Starts a checkpoint that stays open, and returns once its rows have reached the committer. */
  private CompletableFuture<String> begin(long checkpointId) throws Exception {
    job.awaitConsumed();
    OUTCOMES.put(checkpointId, new CompletableFuture<>());
    long pending = job.metric("pendingCheckpoints");
    CompletableFuture<String> path = job.cluster.triggerCheckpoint(job.jobId);
    await().until(() -> job.metric("pendingCheckpoints") == pending + 1);
    return path;
  }

  @Test
  void theRowsOfAnAbortedCheckpointJoinTheNextSnapshot() throws Exception {
    job.start();
    job.send(0, 10);
    CompletableFuture<String> aborted = begin(1);
    OUTCOMES.get(1L).completeExceptionally(new IOException("Failing on purpose"));
    assertThatThrownBy(aborted::get).hasCauseInstanceOf(CheckpointException.class);
    assertThat(job.snapshots()).isEmpty();

    job.send(10, 20);

    assertThat(job.commit().summary()).containsEntry("added-records", "20");
    assertThat(job.ids()).isEqualTo(range(0, 20));
  }

  @Test
  void ofOverlappingCheckpointsOnlyThoseUpToACompletedOneAreCommitted() throws Exception {
    job.restarts(1).start();
    for (long checkpoint = 1; checkpoint <= 3; checkpoint++) {
      job.send(10 * checkpoint - 10, 10 * checkpoint);
      assertThat(begin(checkpoint)).isNotDone();
    }

    OUTCOMES.get(1L).completeExceptionally(new IOException("Failing on purpose"));
    OUTCOMES.get(2L).complete(null);
    await().until(() -> job.metric("pendingCheckpoints") == 1);
    assertThat(job.ids()).isEqualTo(range(0, 20));

    job.topic.crash();
    job.commit();
    assertThat(job.ids()).isEqualTo(range(0, 30));
  }

  @Test
  void rowsThatABarrierOvertookAreStoredOnceAfterRescaling() throws Exception {
    job.configuration
        .set(CheckpointingOptions.MAX_CONCURRENT_CHECKPOINTS, 1)
        .set(CheckpointingOptions.ENABLE_UNALIGNED, true)
        .set(ExecutionOptions.BUFFER_TIMEOUT_ENABLED, false);
    // Buffers that are never flushed keep their rows in flight until the barrier passes them.
    job.beforeSink = rows -> rows.rebalance().map(row -> row, Pipeline.ROWS).uid("map");
    job.start();
    job.send(0, 5_000);
    String checkpoint = job.checkpoint();
    await().until(() -> job.metric("pendingCheckpoints") == 0);
    job.cancel();
    assertThat(job.ids()).as("some rows are in the checkpoint alone").hasSizeLessThan(5_000);

    job.parallelism = 3;
    job.restore(checkpoint);
    job.send(5_000, 5_010);
    job.stop(false);

    assertThat(job.ids()).isEqualTo(range(0, 5_010));
  }
}
