package dev.firn.internal.data.write;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.vector.BatchReceiver;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.schema.Field;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The rows of all the partitions that have no file under way. They share one set of vectors, so
 * that a partition costs the same however wide the table is, and they spill to disk together.
 */
final class ColdRows implements Closeable {
  /** About what a partition costs apart from its rows. */
  static final int PARTITION_BYTES = 400;

  private static final int SLICE_BYTES = 1 << 20;

  /** Where one partition's rows are: first those in the spill file, then those in memory. */
  private static final class Waiting {
    long spilled = SpillFile.EMPTY;
    IntVector positions = new IntVector();
    long rowCount;
    long bytes;
  }

  private final List<Field> columns;
  private final SpillFile spillFile;
  private final Map<Partition, Waiting> partitions = new LinkedHashMap<>();
  private StructVector rows;
  private long spills;
  private long spilledBytes;

  ColdRows(List<Field> columns, Path spillDirectory) {
    this.columns = columns;
    spillFile = new SpillFile(spillDirectory);
    rows = new StructVector(columns);
  }

  void add(StructVector batch, List<Partitioner.Group> groups) {
    long rowBytes = batch.dataBytes() / batch.size();
    IntVector selected = new IntVector();
    for (Partitioner.Group group : groups) {
      Waiting waiting = partitions.computeIfAbsent(group.partition(), unused -> new Waiting());
      for (int i = 0; i < group.count(); i++) {
        waiting.positions.append(rows.size() + selected.size() + i);
      }
      selected.append(group.rows(), group.from(), group.count());
      waiting.rowCount += group.count();
      waiting.bytes += group.count() * rowBytes;
    }
    rows.appendRows(batch, selected.values(), 0, selected.size());
  }

  /** Whether a partition has gathered either amount. */
  boolean hasReached(Partition partition, long rowCount, long bytes) {
    Waiting waiting = requireNonNull(partitions.get(partition));
    return waiting.rowCount >= rowCount || waiting.bytes >= bytes;
  }

  List<Partition> partitions() {
    return List.copyOf(partitions.keySet());
  }

  int partitionCount() {
    return partitions.size();
  }

  /**
   * Hands over any rows of a partition in their order. Their space is freed with that of the
   * others.
   */
  void remove(Partition partition, BatchReceiver receiver) throws IOException {
    Waiting waiting = partitions.remove(partition);
    if (waiting == null) {
      return;
    }
    StructVector slice = new StructVector(columns);
    for (long batch : spillFile.batches(waiting.spilled)) {
      spillFile.appendTo(slice, batch);
      receiver.accept(slice);
      slice.clear();
    }
    gather(waiting, slice, receiver);
  }

  void spill() throws IOException {
    long before = spillFile.sizeBytes();
    StructVector slice = new StructVector(columns);
    for (Waiting waiting : partitions.values()) {
      gather(waiting, slice, batch -> waiting.spilled = spillFile.append(waiting.spilled, batch));
      waiting.positions = new IntVector();
    }
    rows = new StructVector(columns);
    if (spillFile.sizeBytes() > before) {
      spills++;
      spilledBytes += spillFile.sizeBytes() - before;
    }
  }

  /** The size of the rows in memory, which take up to twice as much heap. */
  long dataBytes() {
    return rows.dataBytes() + (long) Integer.BYTES * rows.size();
  }

  long heapBytes() {
    return rows.size() == 0 && partitions.isEmpty()
        ? 0
        : rows.heapBytes()
            + 2L * Integer.BYTES * rows.size()
            + (long) PARTITION_BYTES * partitions.size();
  }

  long diskBytes() {
    return spillFile.sizeBytes();
  }

  long spills() {
    return spills;
  }

  long spilledBytes() {
    return spilledBytes;
  }

  /** Drops every row. More can be added afterwards. */
  @Override
  public void close() throws IOException {
    partitions.clear();
    rows = new StructVector(columns);
    spillFile.close();
  }

  private void gather(Waiting waiting, StructVector slice, BatchReceiver receiver)
      throws IOException {
    int total = waiting.positions.size();
    int sliceRows = (int) Math.max(1, SLICE_BYTES / (1 + waiting.bytes / waiting.rowCount));
    for (int done = 0; done < total; done += sliceRows) {
      slice.appendRows(rows, waiting.positions.values(), done, Math.min(sliceRows, total - done));
      receiver.accept(slice);
      slice.clear();
    }
  }
}
