package dev.firn.internal.source.split;

import dev.firn.internal.source.plan.PositionLostException;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * All that one snapshot has changed. Its reader finds the files.
 *
 * @param firstRow among the rows that were removed or added, in the order of {@code Changes}
 * @param order the {@link ChangeOrder} fingerprint of the read that has counted those rows
 */
public record ChangeSplit(
    long snapshotId, long firstRow, int order, Progress progress, String resetId) implements Split {
  @Override
  public String splitId() {
    return snapshotId + "#" + progress.ordinal() + resetId;
  }

  @Override
  public ChangeSplit from(long row) {
    return new ChangeSplit(snapshotId, row, order, progress, resetId);
  }

  /** For a reader whose query has this fingerprint. */
  public ChangeSplit readWith(int current) {
    if (firstRow > 0 && current != order) {
      throw new PositionLostException(
          "Cannot go on within the changes of snapshot "
              + snapshotId
              + ", since the filter or the primary key has changed");
    }
    return new ChangeSplit(snapshotId, firstRow, current, progress, resetId);
  }

  @Override
  public long bytes() {
    return 0;
  }

  @Override
  public long rows() {
    return 0;
  }

  @Override
  public int weight() {
    return 1;
  }

  static void write(DataOutput out, ChangeSplit split) throws IOException {
    out.writeLong(split.snapshotId);
    out.writeLong(split.firstRow);
    out.writeInt(split.order);
    Progress.write(out, split.progress);
    out.writeUTF(split.resetId);
  }

  static ChangeSplit read(DataInput in) throws IOException {
    return new ChangeSplit(
        in.readLong(), in.readLong(), in.readInt(), Progress.read(in), in.readUTF());
  }
}
