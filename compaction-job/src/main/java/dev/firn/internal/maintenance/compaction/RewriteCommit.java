package dev.firn.internal.maintenance.compaction;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.DeleteWriter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.FileRemoval;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.PartitionBounds;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SnapshotStamp;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.scan.FileTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Swaps the inputs of rewrites for their outputs, in one snapshot. Each attempt compares the inputs
 * and their deletes with what the rewrite read, so it needs none of the history in between. Rows
 * that have been deleted since are deleted from the outputs in that same snapshot.
 *
 * <p>It is a {@code replace} all the same, since it changes no row. Other engines find those
 * deletes in the snapshots that made them, and refuse their own because the inputs are gone.
 */
final class RewriteCommit implements Operation {
  /** Other commits have made these rewrites impossible, each for the reason given. */
  static final class StaleException extends FirnException {
    private static final long serialVersionUID = 1L;

    final transient Map<RewriteResult, String> reasons;

    StaleException(Map<RewriteResult, String> reasons) {
      super(reasons.values().iterator().next());
      this.reasons = reasons;
    }
  }

  private final List<RewriteResult> rewrites;
  private final Map<Integer, Set<Partition>> partitionsBySpec = new HashMap<>();
  private final CurrentDeletes deletes;
  private final FileRemoval removal;
  private final Set<String> offered = new HashSet<>();

  RewriteCommit(Table table, List<RewriteResult> rewrites) {
    this.rewrites = rewrites;
    Set<String> inputs = new HashSet<>();
    for (RewriteResult rewrite : rewrites) {
      for (FileTask input : rewrite.group().inputs()) {
        inputs.add(input.file().location());
        partitionsBySpec
            .computeIfAbsent(input.file().specId(), unused -> new HashSet<>())
            .add(input.file().partition());
      }
    }
    deletes = new CurrentDeletes(table);
    // A delete file of one data file goes with it, which format v3 demands.
    removal =
        new FileRemoval(
            manifest ->
                manifest.holdsDeletes() || mayHoldInputs(table.metadata().layout(), manifest),
            entry ->
                entry.deletes() == null
                    ? inputs.contains(entry.file().location())
                    : !entry.deletes().isEquality() && inputs.contains(entry.deletes().dataFile()));
  }

  @Override
  public void prepare(Attempt attempt) throws IOException {
    attempt.requireNoExpiredAttempt();
    Map<String, List<ManifestEntry>> found =
        removal.applyTo(attempt).stream()
            .collect(Collectors.groupingBy(entry -> entry.file().location()));
    DeleteIndex index = deletes.index(attempt);
    IdentityHashMap<RewriteResult, String> stale = new IdentityHashMap<>();
    IdentityHashMap<RewriteResult, RewriteCheck> checks = new IdentityHashMap<>();
    for (RewriteResult rewrite : rewrites) {
      RewriteCheck check = new RewriteCheck(rewrite, attempt, found, index, deletes);
      check.conflict().ifPresent(reason -> stale.put(rewrite, reason));
      checks.put(rewrite, check);
    }
    if (!stale.isEmpty()) {
      throw new StaleException(stale);
    }
    Set<String> emptied = new HashSet<>();
    List<DeleteFile> lateDeletes = writeLateDeletes(attempt, checks, emptied);
    List<FileChanges.NewFile> added = new ArrayList<>();
    for (RewriteResult rewrite : rewrites) {
      Long sequenceNumber = requireNonNull(checks.get(rewrite)).sequenceNumber();
      rewrite.outputs().stream()
          .filter(file -> !emptied.contains(file.location()))
          .forEach(file -> added.add(new FileChanges.NewFile(file, sequenceNumber)));
    }
    added.forEach(file -> offered.add(file.file().location()));
    attempt.addSnapshot(
        SnapshotRef.MAIN,
        new FileChanges(Snapshot.REPLACE, added, lateDeletes, attempt.edit()),
        Map.of(Snapshot.TASK, "compaction"));
  }

  /** The outputs that every attempt has left out, since all their rows were deleted meanwhile. */
  Set<String> unusedOutputs() {
    return rewrites.stream()
        .flatMap(rewrite -> rewrite.outputs().stream())
        .map(DataFile::location)
        .filter(location -> !offered.contains(location))
        .collect(Collectors.toSet());
  }

  /** Outputs that have no row left get none, and are added to {@code emptied}. */
  private static List<DeleteFile> writeLateDeletes(
      Attempt attempt, Map<RewriteResult, RewriteCheck> checks, Set<String> emptied)
      throws IOException {
    TableMetadata table = attempt.base();
    Map<Boolean, List<FileTask>> byReplaced = new HashMap<>();
    Map<String, Positions> positions = new HashMap<>();
    checks.forEach(
        (rewrite, check) -> {
          for (DataFile file : rewrite.outputs()) {
            if (check.lateDeletes().containsKey(file.location())) {
              // What a statement has deleted must stay marked, so that it soon leaves storage.
              byReplaced
                  .computeIfAbsent(
                      check.areAllReplaced() || onlySinksSince(rewrite.group().read(), table),
                      unused -> new ArrayList<>())
                  .add(new FileTask(file, table.layout().spec(file.specId()), 0, null, List.of()));
            }
          }
          positions.putAll(check.lateDeletes());
        });
    List<DeleteFile> files = new ArrayList<>();
    for (Map.Entry<Boolean, List<FileTask>> outputs : byReplaced.entrySet()) {
      DeleteWriter.Result written =
          DeleteWriter.write(
              attempt.storage(), table, outputs.getValue(), positions, outputs.getKey());
      written.locations().forEach(attempt::willWrite);
      files.addAll(written.files());
      emptied.addAll(written.emptied());
    }
    return files;
  }

  /** Whether the history shows that nobody else has deleted a row. */
  private static boolean onlySinksSince(SnapshotStamp read, TableMetadata table) {
    for (Snapshot snapshot : table.history().ancestors(SnapshotRef.MAIN)) {
      if (snapshot.snapshotId() == read.snapshotId()) {
        return true;
      }
      if (!snapshot.changesNoRow()
          && !snapshot.operation().equals(Snapshot.APPEND)
          && !snapshot.summary().containsKey(SinkId.SUMMARY_KEY)) {
        return false;
      }
      if (Objects.equals(snapshot.parentId(), read.snapshotId())) {
        return true;
      }
    }
    return false;
  }

  private boolean mayHoldInputs(Layout layout, ManifestFile manifest) {
    PartitionBounds bounds = new PartitionBounds(layout, manifest);
    return partitionsBySpec.getOrDefault(manifest.specId(), Set.of()).stream()
        .anyMatch(bounds::mayContain);
  }
}
