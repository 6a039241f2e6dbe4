package dev.firn.internal.commit;

import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.metadata.Snapshot;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The standard summary of a snapshot: what it changed, and the totals after it. */
final class SnapshotSummary {
  private final Optional<Snapshot> parent;
  private final Map<String, String> summary = new LinkedHashMap<>();

  private SnapshotSummary(Optional<Snapshot> parent) {
    this.parent = parent;
  }

  static Map<String, String> of(
      Optional<Snapshot> parent, FileChanges changes, Map<String, String> extra) {
    return new SnapshotSummary(parent).describe(changes, extra);
  }

  private Map<String, String> describe(FileChanges changes, Map<String, String> extra) {
    List<DataFile> added = changes.added();
    List<DataFile> removed = changes.removed();
    summary.put("operation", changes.operation());
    count(
        "added-data-files", added.size(), "deleted-data-files", removed.size(), "total-data-files");
    count(
        "added-records",
        FileChanges.rows(added),
        "deleted-records",
        FileChanges.rows(removed),
        "total-records");
    count(
        "added-files-size", bytes(added), "removed-files-size", bytes(removed), "total-files-size");
    total("total-delete-files", 0);
    total("total-position-deletes", 0);
    total("total-equality-deletes", 0);
    long partitions =
        Stream.concat(added.stream(), removed.stream())
            .map(file -> Map.entry(file.specId(), file.partition()))
            .distinct()
            .count();
    summary.put("changed-partition-count", String.valueOf(partitions));
    new TreeMap<>(extra).forEach(summary::putIfAbsent);
    return summary;
  }

  private void count(
      String addedKey, long added, String removedKey, long removed, String totalKey) {
    if (added > 0) {
      summary.put(addedKey, String.valueOf(added));
    }
    if (removed > 0) {
      summary.put(removedKey, String.valueOf(removed));
    }
    total(totalKey, added - removed);
  }

  /** A total that the parent does not know stays unknown. */
  private void total(String key, long change) {
    String before = parent.isEmpty() ? "0" : parent.get().summary().getOrDefault(key, "");
    if (before.matches("\\d{1,18}")) {
      summary.put(key, String.valueOf(Long.parseLong(before) + change));
    }
  }

  private static long bytes(List<DataFile> files) {
    return files.stream().mapToLong(DataFile::sizeBytes).sum();
  }
}
