package dev.firn.internal.manifest;

import dev.firn.FirnException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A file and its history, with inherited ids and sequence numbers filled in. */
public record ManifestEntry(
    Status status,
    long snapshotId,
    long dataSequenceNumber,
    @Nullable Long fileSequenceNumber,
    DataFile file) {

  /** What the snapshot that wrote the manifest did to the file. */
  public enum Status {
    EXISTING(0),
    ADDED(1),
    DELETED(2);

    final int code;

    Status(int code) {
      this.code = code;
    }

    static Status of(int code) {
      return Arrays.stream(values())
          .filter(status -> status.code == code)
          .findFirst()
          .orElseThrow(() -> new FirnException("An entry has the unknown status " + code));
    }
  }

  public boolean isLive() {
    return status != Status.DELETED;
  }

  public ManifestEntry asExisting() {
    return new ManifestEntry(
        Status.EXISTING, snapshotId, dataSequenceNumber, fileSequenceNumber, file);
  }

  public ManifestEntry asDeletedBy(long deletingSnapshotId) {
    return new ManifestEntry(
        Status.DELETED, deletingSnapshotId, dataSequenceNumber, fileSequenceNumber, file);
  }
}
