package dev.firn.internal.data.delete;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.table.expression.ColumnRange;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.scan.FileFilter;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A data file, for as long as it stays in a branch and its deleted rows stay deleted. After a
 * rollback that brings rows back, another object stands for the file. So once {@link #isDeleted} is
 * true for a row, it stays true, and an index may drop the row.
 */
public final class LiveFile {
  private final LiveFiles owner;
  private final DataFile file;
  private final PartitionSpec spec;

  /** Null until the file is committed. */
  private @Nullable ManifestEntry entry;

  private boolean isGone;
  private @Nullable Positions deleted;
  private Set<String> positionDeleteIds = Set.of();
  private @Nullable Positions deletedByEquality;
  private Set<String> equalityDeleteIds = Set.of();

  LiveFile(LiveFiles owner, DataFile file, PartitionSpec spec, @Nullable ManifestEntry entry) {
    this.spec = spec;
    this.owner = owner;
    this.file = file;
    this.entry = entry;
  }

  /** The file, with only the metrics that {@link LiveFiles#follow} was asked to keep. */
  public DataFile file() {
    return file;
  }

  /** The bounds of a column of longs, whose metrics must be among those that were kept. */
  public ColumnRange longRange(Field column) {
    return FileFilter.range(PrimitiveType.LONG, file.metricsOf(column.id()));
  }

  public boolean isCommitted() {
    return entry != null;
  }

  /** Whether the file has left the branch, or another object stands for it. */
  public boolean isGone() {
    return isGone;
  }

  /** The file with its deletes as of the version that was followed last. */
  public FileTask task() {
    return entry == null
        ? new FileTask(file, spec, 0, null, List.of())
        : new FileTask(
            file, spec, entry.dataSequenceNumber(), entry.firstRowId(), owner.deletesOf(entry));
  }

  /** The rows that are deleted by position. The caller must not change the set. */
  public Positions deleted() throws IOException {
    if (deleted == null) {
      List<DeleteFile> deletes = task().byPositionAlone().deletes();
      deleted = positionsIn(deletes);
      positionDeleteIds = ids(deletes);
    }
    return deleted;
  }

  /**
   * Whether the row is gone for good. It reads nothing, and needs {@link #deleted} called first.
   */
  public boolean isDeleted(long position) {
    return isGone || requireNonNull(deleted).contains(position);
  }

  /** Whether a reader sees the row. Other writers' equality deletes cost a scan of the file. */
  public boolean isLive(long position) throws IOException {
    if (isGone || deleted().contains(position)) {
      return false;
    }
    return !deletedByEquality().contains(position);
  }

  /** Reads every delete that applies to the file, so that {@link #isLive} reads nothing. */
  public void loadDeletes() throws IOException {
    deleted();
    deletedByEquality();
  }

  /** What one of its position delete files, or its vector, deletes of this file. */
  Positions positionsIn(DeleteFile deletes) throws IOException {
    Positions named = owner.contentsOf(deletes).get(file.location());
    if (named == null) {
      return new Positions();
    }
    // Readers pass over positions beyond the end, and they must not count towards an empty file.
    return named.next(file.recordCount()) == Long.MAX_VALUE
        ? named
        : named.without(named.without(Positions.below(file.recordCount())));
  }

  /** Takes the file's entry in a newer version. Returns false if rows have come back. */
  boolean moveTo(ManifestEntry current) throws IOException {
    entry = current;
    if (deleted == null) {
      return true;
    }
    FileTask task = task();
    if (!ids(equalityDeletes(task)).equals(equalityDeleteIds)) {
      deletedByEquality = null;
    }
    List<DeleteFile> deletes = task.byPositionAlone().deletes();
    if (!ids(deletes).equals(positionDeleteIds)) {
      Positions now = positionsIn(deletes);
      if (deleted.without(now).count() > 0) {
        return false;
      }
      deleted = now;
      positionDeleteIds = ids(deletes);
    }
    return true;
  }

  /** Ends the life of a file that is {@link LiveFiles#unlisted}. */
  public void retire() {
    isGone = true;
    deleted = new Positions();
    deletedByEquality = null;
  }

  private Positions deletedByEquality() throws IOException {
    if (deletedByEquality == null) {
      List<DeleteFile> deletes = equalityDeletes(task());
      deletedByEquality = owner.applyEqualityDeletes(task().withDeletes(deletes));
      equalityDeleteIds = ids(deletes);
    }
    return deletedByEquality;
  }

  private Positions positionsIn(List<DeleteFile> deletes) throws IOException {
    if (deletes.size() == 1) {
      return positionsIn(deletes.get(0));
    }
    Positions all = new Positions();
    for (DeleteFile one : deletes) {
      all.addAll(positionsIn(one));
    }
    return all;
  }

  private static List<DeleteFile> equalityDeletes(FileTask task) {
    return task.deletes().stream().filter(DeleteFile::isEquality).toList();
  }

  private static Set<String> ids(List<DeleteFile> deletes) {
    return deletes.stream().map(DeleteFile::id).collect(Collectors.toSet());
  }
}
