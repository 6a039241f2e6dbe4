package dev.firn.internal.data;

import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.parquet.write.ParquetSettings;
import dev.firn.internal.parquet.write.ParquetWriter;
import dev.firn.internal.parquet.write.WriteContext;
import dev.firn.internal.partition.Partition;
import dev.firn.internal.storage.Storage;
import dev.firn.internal.vector.StructVector;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes batches of rows into the data files of their partitions, within one memory budget.
 *
 * <p>A partition's rows wait in column vectors until they fill a page, and its pages until they
 * fill a row group. Only then is a file opened, so a cold partition costs no more than its rows.
 * Over budget, the partitions that hold most memory end their row group or their file early.
 */
public final class PartitionedWriter implements Closeable {
  /** Wide rows are encoded before they number a whole page. */
  private static final long MAX_BUFFER_BYTES = 16 << 20;

  private final Storage storage;
  private final WriteTarget target;
  private final Supplier<String> fileNames;
  private final long budgetBytes;
  private final long targetFileBytes;
  private final long bufferBytes;
  private final int pageRows;
  private final Partitioner partitioner;
  private final PartitionPaths paths;
  private final WriteContext context;
  private final Map<Partition, PartitionWriter> partitions = new LinkedHashMap<>();
  private final List<DataFile> finished = new ArrayList<>();
  private long heapBytes;

  public PartitionedWriter(
      Storage storage, WriteTarget target, Supplier<String> fileNames, long budgetBytes) {
    this.storage = storage;
    this.target = target;
    this.fileNames = fileNames;
    this.budgetBytes = budgetBytes;
    // A lone partition then writes row groups instead of being cut into files.
    ParquetSettings settings =
        ParquetSettings.of(target.properties()).withRowGroupsOfAtMost(budgetBytes / 2);
    targetFileBytes = WriteTarget.targetFileBytes(target.properties());
    bufferBytes =
        Math.min(
            Math.min(MAX_BUFFER_BYTES, budgetBytes / 8),
            Math.min(targetFileBytes, settings.rowGroupBytes()));
    pageRows = settings.pageRows();
    partitioner = new Partitioner(target.spec(), target.schema());
    paths = new PartitionPaths(target);
    context = new WriteContext(target.schema(), settings, target.properties());
  }

  /** An eighth of the heap, since a process runs several tasks, and at most what is useful. */
  public static long defaultBudgetBytes() {
    return Math.min(Runtime.getRuntime().maxMemory() / 8, 512 << 20);
  }

  /** Copies the rows, so that the batch can be reused. */
  public void write(StructVector batch) throws IOException {
    for (Partitioner.Group group : partitioner.group(batch)) {
      partitions.computeIfAbsent(group.partition(), PartitionWriter::new).append(batch, group);
    }
    if (heapBytes > budgetBytes) {
      evict();
    }
  }

  /** Finishes every file, and hands over those written since the last call. */
  public List<DataFile> flush() throws IOException {
    for (PartitionWriter partition : List.copyOf(partitions.values())) {
      partition.finish();
    }
    List<DataFile> files = List.copyOf(finished);
    finished.clear();
    return files;
  }

  /** Deletes the files that have not been handed over, since nobody else knows of them. */
  @Override
  public void close() throws IOException {
    context.close();
    storage.deleteQuietly(finished.stream().map(DataFile::location).toList());
    for (PartitionWriter partition : partitions.values()) {
      if (partition.file != null) {
        partition.file.close();
      }
    }
  }

  /** Frees a quarter of the budget, so that the sorting is rare. */
  private void evict() throws IOException {
    List<PartitionWriter> largestFirst = new ArrayList<>(partitions.values());
    largestFirst.sort(Comparator.comparingLong(partition -> -partition.countedBytes));
    for (int i = 0; i < largestFirst.size() && heapBytes > budgetBytes - budgetBytes / 4; i++) {
      largestFirst.get(i).release();
    }
  }

  private final class PartitionWriter {
    private final Partition partition;
    private final StructVector buffer = new StructVector(target.schema().fields());
    private @Nullable ParquetWriter file;
    private long fileHeapBytes;
    private long countedBytes;

    PartitionWriter(Partition partition) {
      this.partition = partition;
    }

    void append(StructVector batch, Partitioner.Group group) throws IOException {
      for (int done = 0; done < group.count(); ) {
        int count = Math.min(group.count() - done, pageRows - buffer.size());
        if (group.count() == batch.size()) {
          buffer.appendRange(batch, done, count);
        } else {
          buffer.appendRows(batch, group.rows(), group.from() + done, count);
        }
        done += count;
        if (buffer.size() == pageRows || buffer.dataBytes() >= bufferBytes) {
          encode(targetFileBytes);
        }
      }
      recount(buffer.heapBytes() + fileHeapBytes);
    }

    /** A partition that has filled much of the budget is hot, and keeps its file for more rows. */
    void release() throws IOException {
      if (file != null && fileHeapBytes >= budgetBytes / 4) {
        file.writeRowGroup();
        fileHeapBytes = 0;
        recount(buffer.heapBytes());
      } else {
        finish();
      }
    }

    void finish() throws IOException {
      if (buffer.size() > 0 || file != null) {
        encode(0);
      }
      recount(0);
      partitions.remove(partition);
    }

    /** Encodes the buffer, and finishes the file if it has reached the given size. */
    private void encode(long finishAtBytes) throws IOException {
      if (file == null) {
        file =
            new ParquetWriter(
                context, () -> storage.create(paths.directory(partition) + "/" + fileNames.get()));
      }
      file.write(buffer);
      buffer.clear();
      if (file.sizeBytes() >= finishAtBytes) {
        finished.add(file.finish(target.spec().specId(), partition));
        file = null;
      }
      fileHeapBytes = file == null ? 0 : file.heapBytes();
    }

    private void recount(long bytes) {
      heapBytes += bytes - countedBytes;
      countedBytes = bytes;
    }
  }
}
