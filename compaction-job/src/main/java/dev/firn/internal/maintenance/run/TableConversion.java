package dev.firn.internal.maintenance.run;

import dev.firn.internal.data.write.OrphanAge;
import dev.firn.internal.maintenance.compaction.FileGroup;
import dev.firn.internal.maintenance.conversion.ConversionCommit;
import dev.firn.internal.table.load.Table;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** One conversion of equality deletes, from its plan to its commit. */
final class TableConversion {
  private final List<FileGroup> groups;
  private final Set<Long> awaited;
  private final Instant planned;
  private final List<ConversionCommit.Part> parts = new ArrayList<>();

  /**
   * A conversion commits once {@code awaited} are done: its own assignments, and the running
   * rewrites, whose inputs still need the deletes.
   */
  TableConversion(List<FileGroup> groups, Set<Long> awaited, Instant planned) {
    this.groups = groups;
    this.awaited = awaited;
    this.planned = planned;
  }

  void add(ConversionCommit.Part part) {
    parts.add(part);
  }

  boolean isReady(Set<Long> unfinished) {
    return Collections.disjoint(awaited, unfinished);
  }

  List<String> locations() {
    return groups.stream().flatMap(group -> group.locations().stream()).toList();
  }

  /** Returns how many equality delete files are gone. */
  int commit(Table table, Instant now) throws IOException {
    return now.isAfter(planned.plus(OrphanAge.SAFE_TO_COMMIT))
        ? 0
        : ConversionCommit.commit(table, parts);
  }
}
