package dev.firn.internal.data.upsert;

import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.KeyEncoder;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.SpillFile;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Holds changes in memory and on disk, and gives back the last one of each key, in the order in
 * which they came. It serves for one flush.
 */
final class ChangeBuffer implements Closeable {
  private static final int CHUNK_BYTES = 1 << 20;

  /** Takes rows of which some are to be stored, and some delete their keys. */
  interface Receiver {
    void accept(StructVector rows, IntVector stored, IntVector deleting) throws IOException;
  }

  private final PrimaryKey key;
  private final WriteResources resources;
  private final List<Field> chunkFields;
  private final SpillFile spillFile;
  private final Repeats repeats;
  private final KeyEncoder encoder = new KeyEncoder();
  private final Deque<StructVector> chunks = new ArrayDeque<>();
  private StructVector open;
  private long chunkBytes;
  private long spilled = SpillFile.EMPTY;
  private long spills;
  private int count;

  ChangeBuffer(StructType columns, PrimaryKey key, WriteResources resources) {
    this.key = key;
    this.resources = resources;
    chunkFields =
        List.of(
            Field.required(0, "row", columns),
            Field.required(0, "change", PrimitiveType.INT),
            Field.required(0, "number", PrimitiveType.INT));
    spillFile = new SpillFile(resources.spillDirectory());
    repeats = new Repeats(spillFile);
    open = new StructVector(chunkFields);
  }

  /** Copies the rows. Returns false if the buffer can take no more after them. */
  boolean add(StructVector rows, IntVector changes) throws IOException {
    List<ColumnVector> keys = key.vectors(rows);
    IntVector numbers = (IntVector) open.child(2);
    for (int row = 0; row < rows.size(); row++) {
      int length = encoder.encode(keys, row);
      repeats.add(encoder.bytes(), 0, length, count);
      numbers.append(count++);
    }
    open.child(0).appendRange(rows, 0, rows.size());
    open.child(1).appendRange(changes, 0, rows.size());
    open.endRows(rows.size());
    long budgetBytes = resources.budgetBytes().getAsLong();
    if (open.dataBytes() >= Math.min(CHUNK_BYTES, budgetBytes / 16)) {
      chunks.add(open);
      chunkBytes += open.heapBytes();
      open = open.emptyLike();
    }
    return makeRoom(budgetBytes);
  }

  void drain(Receiver receiver) throws IOException {
    repeats.resolve();
    StructVector chunk = new StructVector(chunkFields);
    for (long batch : spillFile.batches(spilled)) {
      spillFile.appendTo(chunk, batch);
      drain(chunk, receiver);
      chunk.clear();
    }
    while (!chunks.isEmpty()) {
      drain(chunks.remove(), receiver);
    }
    drain(open, receiver);
  }

  long heapBytes() {
    return chunkBytes + open.heapBytes() + repeats.tableBytes() + count / 4;
  }

  long spills() {
    return spills;
  }

  long spilledBytes() {
    return spillFile.sizeBytes();
  }

  @Override
  public void close() throws IOException {
    spillFile.close();
  }

  /**
   * The table of keys triples for a moment as it grows, and each change takes two bits for good.
   */
  private boolean makeRoom(long budgetBytes) throws IOException {
    boolean tooManyRows = chunkBytes > budgetBytes / 8 * 3;
    boolean tooManyKeys = repeats.tableBytes() > budgetBytes / 6;
    if (count > Math.min(budgetBytes / 2, 1 << 30)
        || (tooManyKeys && !repeats.canSpill())
        || ((tooManyRows || tooManyKeys)
            && spillFile.sizeBytes() + heapBytes() > resources.maxSpillBytes())) {
      return false;
    }
    if (tooManyKeys) {
      repeats.spill();
      spills++;
    }
    if (tooManyRows) {
      spillRows();
      spills++;
    }
    return true;
  }

  private void spillRows() throws IOException {
    StructVector live = new StructVector(chunkFields);
    IntVector selected = new IntVector();
    while (!chunks.isEmpty()) {
      StructVector chunk = chunks.remove();
      IntVector numbers = (IntVector) chunk.child(2);
      for (int row = 0; row < chunk.size(); row++) {
        if (!repeats.isSuperseded(numbers.get(row))) {
          selected.append(row);
        }
      }
      if (selected.size() == chunk.size()) {
        spilled = spillFile.append(spilled, chunk);
      } else if (selected.size() > 0) {
        live.appendRows(chunk, selected.values(), 0, selected.size());
        spilled = spillFile.append(spilled, live);
        live.clear();
      }
      selected.clear();
    }
    chunkBytes = 0;
  }

  private void drain(StructVector chunk, Receiver receiver) throws IOException {
    IntVector changes = (IntVector) chunk.child(1);
    IntVector numbers = (IntVector) chunk.child(2);
    IntVector stored = new IntVector();
    IntVector deleting = new IntVector();
    for (int row = 0; row < chunk.size(); row++) {
      if (repeats.isSuperseded(numbers.get(row))) {
        continue;
      }
      if (changes.get(row) != Change.DELETE) {
        stored.append(row);
      }
      // An insert may stand for a delete before it.
      if (changes.get(row) != Change.INSERT || repeats.supersedesAnother(numbers.get(row))) {
        deleting.append(row);
      }
    }
    receiver.accept((StructVector) chunk.child(0), stored, deleting);
  }
}
