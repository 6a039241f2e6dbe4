package dev.firn.internal.source;

import dev.firn.internal.data.DataFileReaders;
import dev.firn.internal.parquet.read.ParquetReader;
import dev.firn.internal.vector.StructVector;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Decodes batches on a thread of its own, so that the task is never blocked on storage. */
final class SplitDecoder implements AutoCloseable {
  private final ReadPlan plan;
  private final DataFileReaders readers;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(task -> new Thread(task, "Firn split decoder"));

  /** Used only on that thread. */
  private @Nullable ParquetReader open;

  SplitDecoder(ReadPlan plan) {
    this.plan = plan;
    this.readers = new DataFileReaders(plan.address().storage(), plan.projection());
  }

  /**
   * The next rows of a split, in vectors of their own, so that they stay valid. An empty batch ends
   * the split, and only then may another be asked for.
   */
  CompletableFuture<StructVector> next(FileSplit split) {
    return CompletableFuture.supplyAsync(() -> decode(split), thread);
  }

  @Override
  public void close() {
    thread.execute(this::closeFile);
    thread.shutdown();
  }

  private StructVector decode(FileSplit split) {
    if (open == null) {
      try {
        open = readers.open(split.file(), split.spec());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      open.skip(split.position());
    }
    StructVector batch = new StructVector(plan.projection().fields());
    if (!open.next(batch)) {
      closeFile();
    }
    return batch;
  }

  private void closeFile() {
    try {
      if (open != null) {
        open.close();
        open = null;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
