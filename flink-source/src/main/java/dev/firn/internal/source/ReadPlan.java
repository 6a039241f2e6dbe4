package dev.firn.internal.source;

import dev.firn.FirnException;
import dev.firn.internal.expression.Expression;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.schema.Schema;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.table.TableAddress;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What is fixed about a read when its job graph is built.
 *
 * @param schema the table's schema then, which the filter refers to
 * @param projection the fields to read, which {@code rowType} describes by position
 * @param filter prunes files; it is not applied to rows
 * @param snapshotId what a bounded read reads; null if the table was empty
 * @param monitorInterval null for a bounded read
 */
public record ReadPlan(
    TableAddress address,
    String tableUuid,
    Schema schema,
    StructType projection,
    RowType rowType,
    Expression filter,
    @Nullable Long snapshotId,
    @Nullable Duration monitorInterval)
    implements Serializable {
  public static final Duration DEFAULT_MONITOR_INTERVAL = Duration.ofSeconds(1);

  public static ReadPlan of(
      TableAddress address,
      TableMetadata metadata,
      StructType projection,
      RowType rowType,
      Expression filter,
      @Nullable Duration monitorInterval) {
    if (monitorInterval != null && monitorInterval.toMillis() < 1) {
      throw new FirnException(
          "The monitor interval must be at least 1 ms, not " + monitorInterval.toMillis());
    }
    return new ReadPlan(
        address,
        metadata.uuid(),
        metadata.schema(),
        projection,
        rowType,
        filter,
        metadata.history().current().map(Snapshot::snapshotId).orElse(null),
        monitorInterval);
  }

  boolean isStreaming() {
    return monitorInterval != null;
  }
}
