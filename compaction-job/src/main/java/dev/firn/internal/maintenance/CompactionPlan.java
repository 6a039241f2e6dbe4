package dev.firn.internal.maintenance;

import dev.firn.internal.compaction.CompactionPlanner;
import dev.firn.internal.compaction.FileGroup;
import dev.firn.internal.conversion.Backlog;
import dev.firn.internal.scan.FileTask;
import dev.firn.internal.table.Table;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The groups to rewrite, and those whose equality deletes to convert. No file is in two. */
record CompactionPlan(List<FileGroup> rewrites, List<FileGroup> conversions) {
  /** Rewrites choose first, since they apply a file's deletes anyway. */
  static CompactionPlan of(
      Table table,
      CompactionPlanner.Options options,
      Backlog backlog,
      Predicate<FileTask> available,
      Instant now)
      throws IOException {
    List<FileGroup> rewrites =
        CompactionPlanner.plan(table, options, available, backlog.cheaperToRewrite(), now);
    Set<String> rewritten =
        rewrites.stream().flatMap(group -> group.locations().stream()).collect(Collectors.toSet());
    return new CompactionPlan(
        rewrites,
        backlog.groups(available.and(task -> !rewritten.contains(task.file().location()))));
  }
}
