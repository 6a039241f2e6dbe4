package dev.firn.internal.metadata;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The contents of a table at one moment.
 *
 * @param manifestList the location of the file that lists its manifests
 */
public record Snapshot(
    long snapshotId,
    @Nullable Long parentId,
    long sequenceNumber,
    long timestampMillis,
    String manifestList,
    Map<String, String> summary,
    @Nullable Integer schemaId) {

  /** Only data files were added. */
  public static final String APPEND = "append";

  /** Files were rewritten, and the rows stayed the same. */
  public static final String REPLACE = "replace";

  public Snapshot {
    summary = Collections.unmodifiableMap(new LinkedHashMap<>(summary));
  }

  /** A v1 snapshot may lack a summary, and could then have done anything. */
  public String operation() {
    return summary.getOrDefault("operation", "overwrite");
  }
}
