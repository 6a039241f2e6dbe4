package org.apache.iceberg.flink.sink;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.util.ThreadPools;
import org.jspecify.annotations.NullMarked;

/**
 * Takes Apache Iceberg's own committer through checkpoints. It is in this package to reach that.
 */
@NullMarked
public final class IcebergCheckpoints {
  private final String jobId = new JobID().toString();
  private final String operatorId = new OperatorID().toString();
  private final Table table;
  private final ManifestOutputFileFactory stagingFiles;
  private final IcebergCommitter committer;
  private long checkpointId;

  public IcebergCheckpoints(TableLoader loader) {
    loader.open();
    Table loaded = loader.loadTable();
    table = loaded;
    stagingFiles =
        FlinkManifestUtil.createOutputFileFactory(
            () -> loaded, loaded.properties(), jobId, operatorId, 0, 0);
    committer =
        new IcebergCommitter(
            loader,
            "main",
            Map.of(),
            false,
            ThreadPools.WORKER_THREAD_POOL_SIZE,
            "sink",
            new IcebergFilesCommitterMetrics(new UnregisteredMetricsGroup(), "events"),
            false,
            0);
  }

  /** Stages the files in a manifest, as the sink does at a barrier, and commits them. */
  public void commit(List<DataFile> files) throws Exception {
    checkpointId++;
    byte[] staged =
        SimpleVersionedSerialization.writeVersionAndSerialize(
            DeltaManifestsSerializer.INSTANCE,
            FlinkManifestUtil.writeCompletedFiles(
                WriteResult.builder().addDataFiles(files).build(),
                () -> stagingFiles.create(checkpointId),
                table.spec(),
                TableUtil.formatVersion(table)));
    committer.commit(
        List.of(new Request(new IcebergCommittable(staged, jobId, operatorId, checkpointId))));
  }

  /** One that must succeed at once. */
  private record Request(IcebergCommittable committable)
      implements Committer.CommitRequest<IcebergCommittable> {
    @Override
    public IcebergCommittable getCommittable() {
      return committable;
    }

    @Override
    public int getNumberOfRetries() {
      return 0;
    }

    @Override
    public void signalFailedWithKnownReason(Throwable cause) {
      throw new IllegalStateException(cause);
    }

    @Override
    public void signalFailedWithUnknownReason(Throwable cause) {
      throw new IllegalStateException(cause);
    }

    @Override
    public void retryLater() {
      throw new IllegalStateException("Not committed");
    }

    @Override
    public void updateAndRetryLater(IcebergCommittable updated) {
      retryLater();
    }

    @Override
    public void signalAlreadyCommitted() {
      throw new IllegalStateException("Committed twice");
    }
  }
}
