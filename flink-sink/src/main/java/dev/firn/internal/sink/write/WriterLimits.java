package dev.firn.internal.sink.write;

import dev.firn.internal.data.WriteResources;
import dev.firn.internal.flink.WriterShare;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What one writer may use and accept.
 *
 * @param budgetBytes null for a share of the heap
 */
public record WriterLimits(
    @Nullable Long budgetBytes, long maxSpillBytes, long maxRowBytes, int maxPartitions)
    implements Serializable {
  public static final String WRITE_BUFFER_SIZE = "write-buffer-size";

  public WriteResources resources(WriterShare share) {
    return share.resources(budgetBytes, maxSpillBytes).withMaxPartitions(maxPartitions);
  }
}
