package dev.firn.internal.data.sort;

import dev.firn.internal.data.vector.BatchReceiver;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.SpillFile;
import dev.firn.internal.table.metadata.SortOrder;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.Schema;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/**
 * A stable sort of any number of rows. When they fill the budget they become a sorted run on disk,
 * and the runs are merged at the end.
 */
public final class RowSorter implements Closeable {
  /** What sorting takes for each row, beside the row. */
  private static final int INDEX_BYTES = 32;

  /** A merge holds one batch of each run, so this many runs fit the budget. */
  private static final int BATCHES_PER_BUDGET = 256;

  /** Arrays double as they grow, and ones longer than this are hard to place in a crowded heap. */
  private static final long MAX_RUN_BYTES = 128 << 20;

  /** Gives rows the bytes by which they are sorted. */
  public interface Keys {
    void append(StructVector batch, BytesVector keys);
  }

  /** Hands over the sorted rows, a batch at a time. */
  public interface Cursor {
    /** Replaces the contents of the batch. Returns false at the end. */
    boolean next(StructVector batch) throws IOException;
  }

  private final List<Field> columns;
  private final Keys sortKeys;
  private final long budgetBytes;
  private final SpillFile spillFile;
  private final List<Long> runs = new ArrayList<>();
  private StructVector rows;
  private BytesVector keys = new BytesVector();

  public RowSorter(Schema schema, SortOrder order, long budgetBytes, Path spillDirectory) {
    this(schema.fields(), new SortKeys(order, schema)::append, budgetBytes, spillDirectory);
  }

  public RowSorter(List<Field> columns, Keys sortKeys, long budgetBytes, Path spillDirectory) {
    this.budgetBytes = budgetBytes;
    this.columns = columns;
    this.sortKeys = sortKeys;
    spillFile = new SpillFile(spillDirectory);
    rows = new StructVector(columns);
  }

  /** Copies the rows, so that the batch can be reused. */
  public void add(StructVector batch) throws IOException {
    rows.appendRange(batch, 0, batch.size());
    sortKeys.append(batch, keys);
    long bytes = rows.dataBytes() + keys.dataBytes() + (long) INDEX_BYTES * rows.size();
    if (bytes > Math.min(budgetBytes / 2, MAX_RUN_BYTES)) {
      spill();
    }
  }

  /** Hands over all the rows in order. */
  public void finish(BatchReceiver receiver) throws IOException {
    drain(sorted(), receiver);
  }

  /** No rows may be added after this. */
  public Cursor sorted() throws IOException {
    if (runs.isEmpty()) {
      return sortInMemory();
    }
    spill();
    rows = new StructVector(columns);
    keys = new BytesVector();
    return merge();
  }

  @Override
  public void close() throws IOException {
    spillFile.close();
  }

  private void spill() throws IOException {
    int run = runs.size();
    runs.add(SpillFile.EMPTY);
    drain(sortInMemory(), batch -> runs.set(run, spillFile.append(runs.get(run), batch)));
    rows.clear();
    keys.clear();
  }

  private void drain(Cursor cursor, BatchReceiver receiver) throws IOException {
    StructVector batch = new StructVector(columns);
    while (cursor.next(batch)) {
      receiver.accept(batch);
    }
  }

  private Cursor sortInMemory() {
    int[] order =
        IntStream.range(0, rows.size())
            .boxed()
            .sorted((left, right) -> SortKeys.compare(keys, left, keys, right))
            .mapToInt(Integer::intValue)
            .toArray();
    int batchRows = batchRows(rows);
    return new Cursor() {
      private int done;

      @Override
      public boolean next(StructVector batch) {
        batch.clear();
        batch.appendRows(rows, order, done, Math.min(batchRows, order.length - done));
        done += batch.size();
        return batch.size() > 0;
      }
    };
  }

  private Cursor merge() throws IOException {
    PriorityQueue<Run> queue = new PriorityQueue<>();
    for (int i = 0; i < runs.size(); i++) {
      Run run = new Run(i, spillFile.batches(runs.get(i)));
      if (run.load()) {
        queue.add(run);
      }
    }
    return merged -> {
      merged.clear();
      for (boolean full = false; !full && !queue.isEmpty(); ) {
        Run least = queue.remove();
        int from = least.row;
        do {
          least.row++;
        } while (least.row < least.batch.size()
            && (queue.isEmpty() || least.compareTo(queue.element()) < 0));
        merged.appendRange(least.batch, from, least.row - from);
        full = merged.size() >= least.batch.size();
        if (least.row < least.batch.size() || least.load()) {
          queue.add(least);
        }
      }
      return merged.size() > 0;
    };
  }

  private int batchRows(StructVector like) {
    long rowBytes = 1 + like.dataBytes() / Math.max(1, like.size());
    return (int) Math.max(1, Math.min(4_096, budgetBytes / BATCHES_PER_BUDGET / rowBytes));
  }

  /** A place in a run. Of equal rows, that of the earlier run comes first. */
  private final class Run implements Comparable<Run> {
    final int index;
    final long[] batches;
    final StructVector batch = new StructVector(columns);
    final BytesVector batchKeys = new BytesVector();
    int nextBatch;
    int row;

    Run(int index, long[] batches) {
      this.index = index;
      this.batches = batches;
    }

    boolean load() throws IOException {
      if (nextBatch == batches.length) {
        return false;
      }
      batch.clear();
      batchKeys.clear();
      spillFile.appendTo(batch, batches[nextBatch++]);
      sortKeys.append(batch, batchKeys);
      row = 0;
      return true;
    }

    @Override
    public int compareTo(Run other) {
      int order = SortKeys.compare(batchKeys, row, other.batchKeys, other.row);
      return order != 0 ? order : Integer.compare(index, other.index);
    }
  }
}
