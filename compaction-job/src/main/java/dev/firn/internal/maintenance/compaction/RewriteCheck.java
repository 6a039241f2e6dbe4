package dev.firn.internal.maintenance.compaction;

import dev.firn.internal.data.delete.DeleteWriter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.table.commit.Attempt;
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
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whether the outputs of a rewrite can stand for its inputs in one version of the table, and which
 * of their rows have been deleted meanwhile. It compares positions, since sinks merge delete files.
 *
 * <p>All the rows of an input that has left the table count as deleted. That is right whether they
 * are gone, or another rewrite has moved them.
 */
final class RewriteCheck {
  /** Above this share of rows from inputs that have left, a new plan does better. */
  private static final double MAX_SHARE_GONE = 0.9;

  private final RewriteResult rewrite;
  private final Layout layout;
  private final CurrentDeletes deletes;

  /** Expiry may have cut the history that would tell. */
  private final boolean mayBeRolledBack;

  private final Set<String> gone = new HashSet<>();

  /** The inputs whose delete files differ from those that were applied, as they are now. */
  private final Map<String, FileTask> changed = new HashMap<>();

  private final Set<String> withoutAppliedEqualityDeletes = new HashSet<>();
  private @Nullable String conflict;
  private boolean hasNewEqualityDeletes;
  private long rowsGone;
  private Map<String, Positions> lateDeletes = Map.of();

  /** {@code live} holds, by location, the entries that the version has for the inputs. */
  RewriteCheck(
      RewriteResult rewrite,
      Attempt attempt,
      Map<String, List<ManifestEntry>> live,
      DeleteIndex index,
      CurrentDeletes deletes)
      throws IOException {
    this.deletes = deletes;
    this.rewrite = rewrite;
    TableMetadata table = attempt.base();
    layout = table.layout();
    mayBeRolledBack = !rewrite.group().read().isKeptIn(table.history(), SnapshotRef.MAIN);
    if (rewrite.group().read().isMissingFrom(table.history(), SnapshotRef.MAIN)) {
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
      if (entries.isEmpty()) {
        gone.add(input.file().location());
      } else if (entries.size() > 1) {
        conflict = input.file().location() + " is in the table twice";
      } else if (entries.get(0).dataSequenceNumber() != input.sequenceNumber()
          || !Objects.equals(entries.get(0).firstRowId(), input.firstRowId())) {
        conflict = input.file().location() + " has been added again, or given row ids";
      } else {
        compareDeleteFiles(input, index.forEntry(entries.get(0)));
      }
    }
    if (gone.size() == rewrite.group().inputs().size()) {
      conflict = "its files are no longer in the table";
    }
    if (conflict == null && !(gone.isEmpty() && changed.isEmpty())) {
      lateDeletes =
          rewrite.rowMap().translate(attempt.storage(), rewrite.outputs(), this::deletedNow);
      if (rowsGone > MAX_SHARE_GONE * rewrite.rows()) {
        conflict = "most of its rows come from files that are no longer in the table";
      }
    }
  }

  Optional<String> conflict() {
    return Optional.ofNullable(conflict);
  }

  /** By the location of an output. */
  Map<String, Positions> lateDeletes() {
    return lateDeletes;
  }

  /** Whether the files say that only upserts have deleted those rows. */
  boolean areAllReplaced() {
    return gone.isEmpty()
        && changed.values().stream()
            .flatMap(input -> input.deletes().stream())
            .allMatch(DeleteWriter::isConverted);
  }

  /** Equality deletes that came during the rewrite apply only to files older than themselves. */
  @Nullable Long sequenceNumber() {
    return hasNewEqualityDeletes ? rewrite.group().read().sequenceNumber() : null;
  }

  private void compareDeleteFiles(FileTask input, List<DeleteFile> current) {
    Map<String, DeleteFile> applied = new HashMap<>();
    input.deletes().forEach(file -> applied.put(file.id(), file));
    boolean hasNewPositions = false;
    for (DeleteFile file : current) {
      if (applied.remove(file.id()) != null) {
        continue;
      }
      if (!file.isEquality()) {
        hasNewPositions = true;
      } else if (file.sequenceNumber() > rewrite.group().read().sequenceNumber()) {
        hasNewEqualityDeletes = true;
        boolean isGlobal = layout.spec(file.file().specId()).isUnpartitioned();
        if (!(isGlobal || staysInPartition(input))
            || file.equalityIds().stream().anyMatch(id -> layout.schema().column(id).isEmpty())) {
          conflict =
              file.file().location()
                  + " may delete rows that move to another partition, or lose its columns";
        }
      } else if (mayBeRolledBack) {
        // On the same lineage, an older one was left out because its bounds rule this file out.
        conflict = file.file().location() + " may have come back with a rollback";
      }
    }
    if (hasNewPositions || !applied.isEmpty()) {
      changed.put(input.file().location(), input.withDeletes(current).byPositionAlone());
    }
    if (applied.values().stream().anyMatch(DeleteFile::isEquality)) {
      withoutAppliedEqualityDeletes.add(input.file().location());
    }
  }

  private Positions deletedNow(RowMap.Input input) throws IOException {
    if (gone.contains(input.location())) {
      rowsGone += input.rows() - input.dropped().count();
      return Positions.below(input.rows());
    }
    FileTask current = changed.get(input.location());
    if (current == null) {
      return new Positions();
    }
    Positions deleted = deletes.byPosition(current);
    Positions back = input.dropped().without(deleted);
    if (!withoutAppliedEqualityDeletes.contains(input.location())) {
      back = back.without(input.droppedByEquality());
    }
    if (!back.isEmpty()) {
      conflict = "rows of " + input.location() + " that the rewrite dropped are no longer deleted";
    }
    return deleted;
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
