package dev.firn.internal.sink.commit;

import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.sink.plan.CommitSettings;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.retry.RetryPolicy;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;

/** Takes the sink's own committer through checkpoints. It is in this package to reach that. */
public final class FirnCheckpoints {
  private static final long INTERVAL_MILLIS = 5_000;

  private final TableMetadata first;
  private final TableCommitter committer;
  private long checkpointId;

  public FirnCheckpoints(Table table) throws IOException {
    first = table.metadata();
    committer =
        new TableCommitter(
            table,
            new CommitSettings(
                SnapshotRef.MAIN, Map.of(), null, 10, RetryPolicy.of(first.properties())),
            new CommitMetrics(new UnregisteredMetricsGroup(), "events"),
            CommitterState.fresh(UUID.randomUUID().toString(), SnapshotRef.MAIN, first),
            "owner",
            "operator");
    committer.start();
  }

  /** Keeps the files in a checkpoint's state, and commits them with a watermark. */
  public void commit(List<DataFile> files) throws IOException {
    checkpointId++;
    long watermark = first.lastUpdatedMillis() + checkpointId * INTERVAL_MILLIS;
    committer.add(
        new WriteResult(
            first.uuid(),
            first.schema().schemaId(),
            first.spec().specId(),
            0,
            checkpointId,
            new WrittenFiles(files, List.of()),
            new EventTimes(
                files.stream().mapToLong(DataFile::recordCount).sum(),
                watermark,
                watermark + INTERVAL_MILLIS,
                0,
                List.of()),
            Map.of()));
    CommitterState.SERIALIZER.serialize(committer.checkpoint(checkpointId, watermark));
    committer.checkpointComplete(checkpointId);
  }
}
