package dev.firn.internal.data.statement;

import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.ManifestFile;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Some of a table's rows, and what the descriptions of files say about where they are. */
interface RowScope {
  boolean mayHold(ManifestFile manifest);

  /** By its partition alone, which is all that counts for a delete file. */
  boolean partitionMayHold(DataFile file);

  boolean mayHold(DataFile file);

  boolean holdsOnly(DataFile file);

  /** The columns that {@link #contains} asks for. */
  Set<Integer> fieldIds();

  boolean contains(IntFunction<@Nullable Object> row);
}
