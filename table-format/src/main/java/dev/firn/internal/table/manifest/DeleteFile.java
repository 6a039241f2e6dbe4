package dev.firn.internal.table.manifest;

import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file that deletes rows of data files, as a manifest describes it.
 *
 * @param equalityIds the columns by which it deletes; none if it deletes by position
 * @param dataFile the only file whose rows it deletes, if that is known
 * @param blob where a deletion vector lies within its Puffin file
 */
public record DeleteFile(
    DataFile file,
    long sequenceNumber,
    List<Integer> equalityIds,
    @Nullable String dataFile,
    @Nullable Blob blob) {
  /** The columns of a position delete file. */
  public static final Field PATH =
      Field.required(Integer.MAX_VALUE - 101, "file_path", PrimitiveType.STRING);

  public static final Field POSITION =
      Field.required(Integer.MAX_VALUE - 102, "pos", PrimitiveType.LONG);

  /** A range of bytes. */
  public record Blob(long offset, long length) {}

  public DeleteFile {
    equalityIds = List.copyOf(equalityIds);
  }

  public boolean isEquality() {
    return !equalityIds.isEmpty();
  }

  public boolean isVector() {
    return file.format().equals(DataFile.PUFFIN);
  }

  /** Deletion vectors share files. */
  public String id() {
    return blob == null ? file.location() : file.location() + "#" + blob.offset();
  }

  public long contentBytes() {
    return blob == null ? file.sizeBytes() : blob.length();
  }

  public DeleteFile withFile(DataFile changed) {
    return new DeleteFile(changed, sequenceNumber, equalityIds, dataFile, blob);
  }
}
