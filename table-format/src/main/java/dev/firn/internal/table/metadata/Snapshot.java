package dev.firn.internal.table.metadata;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The contents of a table at one moment.
 *
 * @param manifestList the location of the file that lists its manifests
 * @param manifests their locations, which format v1 may give instead
 */
public record Snapshot(
    long snapshotId,
    @Nullable Long parentId,
    long sequenceNumber,
    long timestampMillis,
    @Nullable String manifestList,
    List<String> manifests,
    Map<String, String> summary,
    @Nullable Integer schemaId,
    @Nullable RowIds rowIds) {
  /** The row ids that a snapshot of format v3 has reserved. */
  public record RowIds(long first, long count) {}

  /** Only data files were added. */
  public static final String APPEND = "append";

  /** Files were rewritten, and the rows stayed the same. */
  public static final String REPLACE = "replace";

  /** Rows may have been both removed and added. */
  public static final String OVERWRITE = "overwrite";

  /** Rows were removed, and none added. */
  public static final String DELETE = "delete";

  /** In a summary, the maintenance task of Firn's that made the snapshot. */
  public static final String TASK = "firn.task";

  /** The task that drops partitions for their age. */
  public static final String RETENTION = "retention";

  /** The task that turns equality deletes into position deletes. */
  public static final String CONVERSION = "delete-conversion";

  public Snapshot {
    manifests = List.copyOf(manifests);
    summary = Collections.unmodifiableMap(new LinkedHashMap<>(summary));
  }

  /** A v1 snapshot may lack a summary, and could then have done anything. */
  public String operation() {
    return summary.getOrDefault("operation", OVERWRITE);
  }

  /**
   * Whether the table had no rows before it. Some tools erase links as they expire, and some
   * catalogs have none.
   */
  public boolean isFirst() {
    String total = summary.get("total-records");
    // A rewrite of the whole table has added all its rows too.
    return parentId == null
        && (operation().equals(APPEND) || sequenceNumber <= 1)
        && (total != null
            ? total.equals(summary.getOrDefault("added-records", "0"))
            : sequenceNumber == 1);
  }

  /** Such a delete takes back nothing that a reader of appends has been told. */
  public boolean isRetention() {
    return operation().equals(DELETE) && RETENTION.equals(summary.get(TASK));
  }

  /** Such as a sink commits for its watermark alone. */
  public boolean isEmptyAppend() {
    return operation().equals(APPEND)
        && summary.containsKey("total-data-files")
        && summary.getOrDefault("added-data-files", "0").equals("0");
  }

  /** Whether the table has the same rows as before it. */
  public boolean changesNoRow() {
    return operation().equals(REPLACE)
        || (operation().equals(DELETE) && CONVERSION.equals(summary.get(TASK)));
  }
}
