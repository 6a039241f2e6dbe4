package dev.firn.internal.maintenance.compaction;

import dev.firn.FirnException;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.FileRemoval;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.PartitionBounds;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.scan.FileTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Swaps the inputs of rewrites for their outputs, in one snapshot. Each attempt compares the inputs
 * and their deletes with what the rewrite read, so it needs none of the history in between.
 */
final class Replacement implements Operation {
  /** Other commits have made these rewrites impossible, each for the reason given. */
  static final class StaleException extends FirnException {
    private static final long serialVersionUID = 1L;

    final transient Map<Rewrite, String> reasons;

    StaleException(Map<Rewrite, String> reasons) {
      super(reasons.values().iterator().next());
      this.reasons = reasons;
    }
  }

  private final List<Rewrite> rewrites;
  private final Map<Integer, Set<Partition>> partitionsBySpec = new HashMap<>();
  private final CurrentDeletes deletes;
  private final FileRemoval removal;

  Replacement(Table table, List<Rewrite> rewrites) {
    this.rewrites = rewrites;
    Set<String> inputs = new HashSet<>();
    for (Rewrite rewrite : rewrites) {
      for (FileTask input : rewrite.group().inputs()) {
        inputs.add(input.file().location());
        partitionsBySpec
            .computeIfAbsent(input.file().specId(), unused -> new HashSet<>())
            .add(input.file().partition());
      }
    }
    deletes = new CurrentDeletes(table.storage(), inputs);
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
    Map<String, List<ManifestEntry>> found =
        removal.applyTo(attempt).stream()
            .collect(Collectors.groupingBy(entry -> entry.file().location()));
    DeleteIndex index = deletes.index(attempt);
    IdentityHashMap<Rewrite, String> stale = new IdentityHashMap<>();
    List<FileChanges.NewFile> added = new ArrayList<>();
    for (Rewrite rewrite : rewrites) {
      RewriteCheck check = new RewriteCheck(rewrite, attempt.base(), found, index, deletes);
      check.conflict().ifPresent(reason -> stale.put(rewrite, reason));
      rewrite
          .outputs()
          .forEach(file -> added.add(new FileChanges.NewFile(file, check.sequenceNumber())));
    }
    if (!stale.isEmpty()) {
      throw new StaleException(stale);
    }
    attempt.addSnapshot(
        SnapshotRef.MAIN,
        new FileChanges(Snapshot.REPLACE, added, attempt.edit()),
        Map.of(Snapshot.TASK, "compaction"));
  }

  private boolean mayHoldInputs(Layout layout, ManifestFile manifest) {
    PartitionBounds bounds = new PartitionBounds(layout, manifest);
    return partitionsBySpec.getOrDefault(manifest.specId(), Set.of()).stream()
        .anyMatch(bounds::mayContain);
  }
}
