package dev.firn.internal.table.manifest;

import dev.firn.internal.table.schema.Bytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A manifest, as a manifest list describes it.
 *
 * @param counts absent only from format v1
 * @param partitions one for each field of the spec; null if unknown
 * @param firstRowId null before format v3 has assigned one
 */
public record ManifestFile(
    String location,
    long lengthBytes,
    int specId,
    boolean holdsDeletes,
    long sequenceNumber,
    long minSequenceNumber,
    long addedSnapshotId,
    @Nullable Counts counts,
    @Nullable List<FieldSummary> partitions,
    @Nullable Bytes keyMetadata,
    @Nullable Long firstRowId) {

  /** The entries of each status, and the rows in their files. */
  public record Counts(
      int addedFiles,
      int existingFiles,
      int deletedFiles,
      long addedRows,
      long existingRows,
      long deletedRows) {
    static final Counts ZERO = new Counts(0, 0, 0, 0, 0, 0);

    Counts plus(ManifestEntry entry) {
      long rows = entry.file().recordCount();
      return switch (entry.status()) {
        case ADDED ->
            new Counts(
                addedFiles + 1,
                existingFiles,
                deletedFiles,
                addedRows + rows,
                existingRows,
                deletedRows);
        case EXISTING ->
            new Counts(
                addedFiles,
                existingFiles + 1,
                deletedFiles,
                addedRows,
                existingRows + rows,
                deletedRows);
        case DELETED ->
            new Counts(
                addedFiles,
                existingFiles,
                deletedFiles + 1,
                addedRows,
                existingRows,
                deletedRows + rows);
      };
    }
  }

  /** The values of one partition field. The bounds are null if every value is null or NaN. */
  public record FieldSummary(
      boolean containsNull,
      @Nullable Boolean containsNaN,
      @Nullable Bytes lowerBound,
      @Nullable Bytes upperBound) {}

  public ManifestFile {
    partitions = partitions == null ? null : List.copyOf(partitions);
  }

  /** For a manifest without added files that was written for an earlier attempt at its commit. */
  public ManifestFile committedAt(long newSequenceNumber) {
    return with(newSequenceNumber, firstRowId);
  }

  public ManifestFile withFirstRowId(long assigned) {
    return with(sequenceNumber, assigned);
  }

  public boolean mayHaveLiveFiles() {
    return counts == null || counts.addedFiles() + counts.existingFiles() > 0;
  }

  private ManifestFile with(long newSequenceNumber, @Nullable Long newFirstRowId) {
    return new ManifestFile(
        location,
        lengthBytes,
        specId,
        holdsDeletes,
        newSequenceNumber,
        minSequenceNumber,
        addedSnapshotId,
        counts,
        partitions,
        keyMetadata,
        newFirstRowId);
  }
}
