package dev.firn.internal.commit;

import dev.firn.FirnException;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.metadata.Snapshot;
import java.util.List;

/** What one snapshot does to the data files of its parent. */
public record FileChanges(String operation, List<DataFile> added, List<DataFile> removed) {
  public FileChanges {
    added = List.copyOf(added);
    removed = List.copyOf(removed);
  }

  public static FileChanges append(List<DataFile> added) {
    return new FileChanges(Snapshot.APPEND, added, List.of());
  }

  /** Swaps files for others that hold the same rows. */
  public static FileChanges replace(List<DataFile> removed, List<DataFile> added) {
    if (rows(removed) != rows(added)) {
      throw new FirnException(
          "Files of " + rows(removed) + " rows cannot be replaced by files of " + rows(added));
    }
    return new FileChanges(Snapshot.REPLACE, added, removed);
  }

  static long rows(List<DataFile> files) {
    return files.stream().mapToLong(DataFile::recordCount).sum();
  }
}
