package dev.firn.internal.sink.plan;

import dev.firn.internal.table.retry.RetryPolicy;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a sink's options and its table say about committing.
 *
 * @param snapshotProperties go into the summary of every snapshot
 * @param acceptedReplay the snapshot after which the user lets older state go on
 * @param heartbeatCheckpoints after how many checkpoints without rows a watermark is committed
 *     alone
 */
public record CommitSettings(
    String branch,
    Map<String, String> snapshotProperties,
    @Nullable Long acceptedReplay,
    long heartbeatCheckpoints,
    RetryPolicy retryPolicy)
    implements Serializable {
  public static final String ACCEPT_REPLAY = "accept-replay";

  public CommitSettings {
    snapshotProperties = Map.copyOf(snapshotProperties);
  }
}
