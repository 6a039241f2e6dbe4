package dev.firn.internal.table.partition;

import java.io.Serializable;

/** One element of the partition tuple: a transform of the column with id {@code sourceId}. */
public record PartitionField(int sourceId, int fieldId, String name, Transform transform)
    implements Serializable {
  /** Whether its value is null for every row. */
  public boolean isVoid() {
    return transform.kind() == Transform.Kind.VOID;
  }
}
