package dev.firn.internal.table.manifest;

import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.schema.Bytes;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A file of rows, as a manifest describes it.
 *
 * @param metrics by field id
 * @param splitOffsets where its row groups start, ascending; empty if unknown
 * @param keyMetadata present if the file is encrypted
 */
public record DataFile(
    String location,
    String format,
    int specId,
    Partition partition,
    long recordCount,
    long sizeBytes,
    Map<Integer, ColumnMetrics> metrics,
    List<Long> splitOffsets,
    @Nullable Integer sortOrderId,
    @Nullable Bytes keyMetadata)
    implements FilePreview {
  public static final String PARQUET = "PARQUET";
  public static final String AVRO = "AVRO";
  public static final String ORC = "ORC";
  public static final String PUFFIN = "PUFFIN";

  public DataFile {
    metrics = Collections.unmodifiableMap(new TreeMap<>(metrics));
    splitOffsets = List.copyOf(splitOffsets);
  }

  @Override
  public @Nullable ColumnMetrics metricsOf(int fieldId) {
    return metrics.get(fieldId);
  }

  /** All that is needed to read the file, which is much smaller. */
  public DataFile withoutMetrics() {
    return withMetrics(Map.of());
  }

  public DataFile withMetricsOf(IntPredicate fieldIds) {
    Map<Integer, ColumnMetrics> kept = new HashMap<>(metrics);
    kept.keySet().removeIf(id -> !fieldIds.test(id));
    return withMetrics(kept);
  }

  /** Keeps what a reader uses: the counts of its columns. */
  public DataFile withCountsOf(IntPredicate fieldIds) {
    Map<Integer, ColumnMetrics> counts = new HashMap<>();
    metrics.forEach(
        (id, column) -> {
          if (fieldIds.test(id)) {
            counts.put(
                id,
                new ColumnMetrics(
                    null, column.valueCount(), column.nullCount(), column.nanCount(), null, null));
          }
        });
    return withMetrics(counts);
  }

  public DataFile sortedBy(@Nullable Integer orderId) {
    return new DataFile(
        location,
        format,
        specId,
        partition,
        recordCount,
        sizeBytes,
        metrics,
        splitOffsets,
        orderId,
        keyMetadata);
  }

  public DataFile in(int newSpecId, Partition newPartition) {
    return new DataFile(
        location,
        format,
        newSpecId,
        newPartition,
        recordCount,
        sizeBytes,
        metrics,
        splitOffsets,
        sortOrderId,
        keyMetadata);
  }

  public DataFile at(String newLocation) {
    return new DataFile(
        newLocation,
        format,
        specId,
        partition,
        recordCount,
        sizeBytes,
        metrics,
        splitOffsets,
        sortOrderId,
        keyMetadata);
  }

  private DataFile withMetrics(Map<Integer, ColumnMetrics> kept) {
    return new DataFile(
        location,
        format,
        specId,
        partition,
        recordCount,
        sizeBytes,
        kept,
        splitOffsets,
        sortOrderId,
        keyMetadata);
  }
}
