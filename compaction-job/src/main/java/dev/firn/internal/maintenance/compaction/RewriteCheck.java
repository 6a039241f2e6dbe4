package dev.firn.internal.maintenance.compaction;

import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.RetypedColumns;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.schema.StructType;
import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Whether the outputs of a rewrite can stand for its inputs in one version of the table. */
final class RewriteCheck {
  private final Rewrite rewrite;
  private final Layout layout;
  private final CurrentDeletes deletes;
  private @Nullable String conflict;
  private boolean hasNewEqualityDeletes;

  /** {@code live} holds, by location, the entries that the version has for the inputs. */
  RewriteCheck(
      Rewrite rewrite,
      TableMetadata table,
      Map<String, List<ManifestEntry>> live,
      DeleteIndex index,
      CurrentDeletes deletes)
      throws IOException {
    this.deletes = deletes;
    this.rewrite = rewrite;
    layout = table.layout();
    if (rewrite.group().read().isDisprovedBy(table.history(), SnapshotRef.MAIN)) {
      conflict = "the table has been rolled back";
    }
    // The inputs are back in place if a change of type has come and been rolled back meanwhile.
    Set<Integer> otherIds = new RetypedColumns(table).byOtherId(table.schema().struct()).keySet();
    if (rewrite.outputs().stream()
        .anyMatch(output -> !Collections.disjoint(otherIds, output.metrics().keySet()))) {
      conflict = "a column has changed its type";
    }
    for (FileTask input : rewrite.group().inputs()) {
      List<ManifestEntry> entries = live.getOrDefault(input.file().location(), List.of());
      if (entries.size() != 1) {
        conflict =
            input.file().location()
                + " is in the table "
                + (entries.isEmpty() ? "no longer" : "twice");
      } else if (entries.get(0).dataSequenceNumber() != input.sequenceNumber()
          || !Objects.equals(entries.get(0).firstRowId(), input.firstRowId())) {
        conflict = input.file().location() + " has been added anew, or given row ids";
      } else {
        compareDeletes(input, index.forEntry(entries.get(0)));
      }
    }
  }

  Optional<String> conflict() {
    return Optional.ofNullable(conflict);
  }

  /** Equality deletes that came during the rewrite apply only to files older than themselves. */
  @Nullable Long sequenceNumber() {
    return hasNewEqualityDeletes ? rewrite.group().read().sequenceNumber() : null;
  }

  private void compareDeletes(FileTask input, List<DeleteFile> current) throws IOException {
    Set<String> applied =
        input.deletes().stream().map(DeleteFile::id).collect(Collectors.toCollection(HashSet::new));
    for (DeleteFile file : current) {
      if (applied.remove(file.id())) {
        continue;
      }
      if (!file.isEquality()) {
        if (deletes.names(file, input.file().location())) {
          conflict = file.file().location() + " deletes rows of " + input.file().location();
        }
      } else if (file.sequenceNumber() > rewrite.group().read().sequenceNumber()) {
        hasNewEqualityDeletes = true;
        boolean isGlobal = layout.spec(file.file().specId()).isUnpartitioned();
        if (!(isGlobal || staysInPartition(input))
            || file.equalityIds().stream().anyMatch(id -> layout.schema().column(id).isEmpty())) {
          conflict =
              file.file().location()
                  + " may delete rows that move to another partition, or lose its columns";
        }
      }
      // An older one was left out of the plan because its bounds rule this file out.
    }
    if (!applied.isEmpty()) {
      conflict = applied.iterator().next() + " was applied, and is in the table no longer";
    }
  }

  private boolean staysInPartition(FileTask input) {
    StructType type = layout.partitionType(input.file().specId());
    return rewrite.outputs().stream()
        .allMatch(
            output ->
                output.specId() == input.file().specId()
                    && output
                        .partition()
                        .widenedTo(type)
                        .equals(input.file().partition().widenedTo(type)));
  }
}
