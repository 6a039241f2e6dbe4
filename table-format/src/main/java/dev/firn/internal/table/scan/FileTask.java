package dev.firn.internal.table.scan;

import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.partition.PartitionSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A data file to read, with the files that may delete rows of it.
 *
 * @param firstRowId null before format v3 has assigned one
 */
public record FileTask(
    DataFile file,
    PartitionSpec spec,
    long sequenceNumber,
    @Nullable Long firstRowId,
    List<DeleteFile> deletes) {
  public FileTask {
    deletes = List.copyOf(deletes);
  }

  public FileTask withFile(DataFile changed) {
    return new FileTask(changed, spec, sequenceNumber, firstRowId, deletes);
  }

  public FileTask withDeletes(List<DeleteFile> changed) {
    return new FileTask(file, spec, sequenceNumber, firstRowId, changed);
  }

  /** Without its equality deletes. */
  public FileTask byPositionAlone() {
    return withDeletes(deletes.stream().filter(delete -> !delete.isEquality()).toList());
  }
}
