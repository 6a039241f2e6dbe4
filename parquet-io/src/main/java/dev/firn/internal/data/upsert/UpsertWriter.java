package dev.firn.internal.data.upsert;

import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.ChangeWriter;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.commit.EqualityScope;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Writes the last row of each key to data files, and the key to equality delete files.
 *
 * <p>Changes wait in a {@link ChangeBuffer}, so a flush has each key once and needs no position
 * deletes. A buffer that outgrows the heap and the disk makes a flush of its own.
 */
public final class UpsertWriter implements ChangeWriter {
  private final Storage storage;
  private final WriteTarget target;
  private final PrimaryKey key;
  private final WriteResources resources;
  private final PartitionedWriter data;
  private final PartitionedWriter deletes;
  private final List<WrittenFiles> flushes = new ArrayList<>();
  private ChangeBuffer buffer;
  private long earlierSpills;
  private long earlierSpilledBytes;

  public UpsertWriter(
      Storage storage,
      WriteTarget target,
      PrimaryKey key,
      Supplier<String> fileNames,
      WriteResources resources) {
    this.storage = storage;
    this.target = target;
    this.key = key;
    this.resources = resources;
    // These two run once the buffer has let go of its keys, and while it lets go of its rows.
    data = new PartitionedWriter(storage, target, fileNames, resources.share(0.375, 0.375));
    deletes =
        new PartitionedWriter(
            storage,
            new WriteTarget(
                key.schema(),
                key.decidesPartition(target.spec()) ? target.spec() : EqualityScope.GLOBAL,
                target.dataLocation(),
                target.properties()),
            fileNames,
            resources.share(0.125, 0.125));
    buffer = newBuffer();
  }

  @Override
  public void write(StructVector rows, IntVector changes) throws IOException {
    if (rows.size() > 0 && !buffer.add(rows, changes)) {
      flush();
    }
  }

  @Override
  public List<WrittenFiles> finish() throws IOException {
    flush();
    List<WrittenFiles> finished = List.copyOf(flushes);
    flushes.clear();
    return finished;
  }

  @Override
  public long bufferedBytes() {
    return buffer.heapBytes();
  }

  @Override
  public long spills() {
    return earlierSpills + buffer.spills() + data.spills() + deletes.spills();
  }

  @Override
  public long spilledBytes() {
    return earlierSpilledBytes
        + buffer.spilledBytes()
        + data.spilledBytes()
        + deletes.spilledBytes();
  }

  @Override
  public void close() throws IOException {
    try (data;
        deletes) {
      storage.deleteQuietly(WrittenFiles.merge(flushes).locations());
      buffer.close();
    }
  }

  private void flush() throws IOException {
    StructVector kept = new StructVector(target.schema().fields());
    StructVector keys = new StructVector(key.schema().fields());
    buffer.drain(
        (rows, stored, deleting) -> {
          if (stored.size() > 0 && stored.size() == rows.size()) {
            data.write(rows);
          } else if (stored.size() > 0) {
            kept.appendRows(rows, stored.values(), 0, stored.size());
            data.write(kept);
            kept.clear();
          }
          if (deleting.size() > 0) {
            key.copy(rows, deleting, keys);
            deletes.write(keys);
            keys.clear();
          }
        });
    earlierSpills += buffer.spills();
    earlierSpilledBytes += buffer.spilledBytes();
    buffer.close();
    buffer = newBuffer();
    flushes.add(
        new WrittenFiles(data.flush(), deletes.flush().stream().map(this::asDeletes).toList()));
  }

  private DeleteFile asDeletes(DataFile file) {
    return new DeleteFile(file, 0, key.fieldIds(), null, null);
  }

  private ChangeBuffer newBuffer() {
    return new ChangeBuffer(target.schema().struct(), key, resources.share(1, 0.5));
  }
}
