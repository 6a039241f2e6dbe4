package dev.firn.internal.table.commit;

import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.metadata.Snapshot;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
    List<DataFile> added = changes.added().stream().map(FileChanges.NewFile::file).toList();
    List<ManifestEntry> entries = changes.edit().removed();
    List<DataFile> removed =
        entries.stream().filter(entry -> entry.deletes() == null).map(ManifestEntry::file).toList();
    List<DeleteFile> deletes =
        entries.stream().map(ManifestEntry::deletes).filter(Objects::nonNull).toList();
    List<DeleteFile> newDeletes = changes.addedDeletes();
    summary.put("operation", changes.operation());
    count(
        "added-data-files", added.size(), "deleted-data-files", removed.size(), "total-data-files");
    count("added-records", rows(added), "deleted-records", rows(removed), "total-records");
    count(
        "added-files-size",
        bytes(added) + newDeletes.stream().mapToLong(DeleteFile::contentBytes).sum(),
        "removed-files-size",
        bytes(removed) + deletes.stream().mapToLong(DeleteFile::contentBytes).sum(),
        "total-files-size");
    count("delete-files", newDeletes.size(), deletes.size());
    count("position-deletes", deletedRows(newDeletes, false), deletedRows(deletes, false));
    count("equality-deletes", deletedRows(newDeletes, true), deletedRows(deletes, true));
    long partitions =
        Stream.of(
                added.stream(),
                newDeletes.stream().map(DeleteFile::file),
                entries.stream().map(ManifestEntry::file))
            .flatMap(files -> files)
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

  private void count(String what, long added, long removed) {
    count("added-" + what, added, "removed-" + what, removed, "total-" + what);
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

  private static long rows(List<DataFile> files) {
    return files.stream().mapToLong(DataFile::recordCount).sum();
  }

  private static long deletedRows(List<DeleteFile> files, boolean byEquality) {
    return rows(
        files.stream()
            .filter(deletes -> deletes.isEquality() == byEquality)
            .map(DeleteFile::file)
            .toList());
  }
}
