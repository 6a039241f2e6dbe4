package dev.firn.internal.manifest;

import dev.firn.internal.partition.Partition;
import dev.firn.internal.schema.Bytes;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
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
    @Nullable Bytes keyMetadata) {
  public static final String PARQUET = "PARQUET";

  public DataFile {
    metrics = Collections.unmodifiableMap(new TreeMap<>(metrics));
    splitOffsets = List.copyOf(splitOffsets);
  }

  /** All that is needed to read the file, which is much smaller. */
  public DataFile withoutMetrics() {
    return new DataFile(
        location,
        format,
        specId,
        partition,
        recordCount,
        sizeBytes,
        Map.of(),
        splitOffsets,
        sortOrderId,
        keyMetadata);
  }
}
