package dev.firn.internal.source;

import org.jspecify.annotations.Nullable;

/**
 * How far a read has been planned.
 *
 * @param started whether the table's contents at the start have been planned
 * @param snapshotId the last snapshot planned; null while the table has had none
 */
record Position(boolean started, @Nullable Long snapshotId) {
  static final Position START = new Position(false, null);

  static Position after(@Nullable Long snapshotId) {
    return new Position(true, snapshotId);
  }
}
