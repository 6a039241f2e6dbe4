package dev.firn.internal.data.delete;

import dev.firn.internal.data.vector.BytesDictionary;
import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.KeyEncoder;
import dev.firn.internal.data.vector.LongVector;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The keys of some equality delete files that have the same columns and partition, each with the
 * highest sequence number at which it is deleted.
 */
final class DeletedKeys {
  private final BytesDictionary keys = new BytesDictionary();
  private final LongVector sequenceNumbers = new LongVector();
  private final KeyEncoder key = new KeyEncoder();

  /** The locations of the files all of whose keys are here. */
  final Set<String> files = new HashSet<>();

  void add(List<ColumnVector> columns, long sequenceNumber) {
    for (int row = 0; row < columns.get(0).size(); row++) {
      int length = key.encode(columns, row);
      int id = keys.idOf(key.bytes(), 0, length);
      if (id == sequenceNumbers.size()) {
        sequenceNumbers.append(sequenceNumber);
      } else if (sequenceNumbers.get(id) < sequenceNumber) {
        sequenceNumbers.values()[id] = sequenceNumber;
      }
    }
  }

  /** Whether a row of a data file with this sequence number is deleted. */
  boolean deletes(List<ColumnVector> columns, int row, long sequenceNumber) {
    int length = key.encode(columns, row);
    int id = keys.find(key.bytes(), 0, length);
    return id >= 0 && sequenceNumbers.get(id) > sequenceNumber;
  }

  long heapBytes() {
    return keys.heapBytes() + sequenceNumbers.heapBytes();
  }
}
