package dev.firn.internal.data.copy;

import dev.firn.internal.table.storage.FileInfo;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Puts files into the copy, several at a time and each once. What an earlier run has left whole is
 * kept. One thread gives it work, and any may ask for its progress.
 */
final class FileCopier implements AutoCloseable {
  private static final int THREADS = 8;

  /** Makes the bytes of a file that differs from its original. */
  interface Content {
    byte[] get() throws IOException;
  }

  private final Storage source;
  private final Storage destination;
  private final Map<String, Future<Long>> started = new HashMap<>();

  // A manifest waits for its rewritten files, which must not queue behind all the data.
  private final ExecutorService transfers = Executors.newFixedThreadPool(THREADS);
  private final ExecutorService rewrites = Executors.newFixedThreadPool(THREADS);

  private final AtomicLong bytesFound = new AtomicLong();
  private final AtomicLong bytesDone = new AtomicLong();
  private final AtomicLong filesWritten = new AtomicLong();
  private final AtomicLong bytesWritten = new AtomicLong();

  FileCopier(Storage source, Storage destination) {
    this.source = source;
    this.destination = destination;
  }

  /** Starts to copy a file byte for byte. The result is its length. */
  Future<Long> copy(String from, String to, long recordedBytes) {
    return started.computeIfAbsent(
        to,
        unused -> {
          bytesFound.addAndGet(recordedBytes);
          return transfers.submit(
              () -> {
                long length = transfer(from, to, recordedBytes);
                bytesDone.addAndGet(recordedBytes);
                return length;
              });
        });
  }

  /** Starts to {@link #write} a file. */
  Future<Long> startWriting(String location, Content content) {
    return started.computeIfAbsent(
        location, unused -> rewrites.submit(() -> write(location, content)));
  }

  /** Returns the length of the file. It appears atomically, so one that is there is whole. */
  long write(String location, Content content) throws IOException {
    if (destination.stat(location).isEmpty()) {
      byte[] bytes = content.get();
      if (destination.publish(location, bytes)) {
        return written(bytes.length);
      }
    }
    return destination.stat(location).orElseThrow(() -> new NoSuchFileException(location)).length();
  }

  TableCopy.Progress progress() {
    return new TableCopy.Progress(
        bytesDone.get(), bytesFound.get(), filesWritten.get(), bytesWritten.get());
  }

  /** Waits for the threads to stop, since they discard the files that they have not finished. */
  @Override
  public void close() {
    transfers.shutdownNow();
    rewrites.shutdownNow();
    try {
      transfers.awaitTermination(1, TimeUnit.MINUTES);
      rewrites.awaitTermination(1, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private long transfer(String from, String to, long recordedBytes) throws IOException {
    Optional<Long> there = destination.stat(to).map(FileInfo::length);
    if (there.equals(Optional.of(recordedBytes))) {
      return recordedBytes;
    }
    try (InputFile in = source.open(from)) {
      // Some writers record a wrong size, so only the original tells a whole file from a part.
      long length = in.length();
      if (there.equals(Optional.of(length))) {
        return length;
      }
      if (there.isPresent()) {
        destination.delete(to);
      }
      destination.write(to, in);
      return written(length);
    }
  }

  private long written(long length) {
    filesWritten.incrementAndGet();
    bytesWritten.addAndGet(length);
    return length;
  }
}
