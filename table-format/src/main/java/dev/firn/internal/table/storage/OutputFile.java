package dev.firn.internal.table.storage;

import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * A file being written. It counts only once {@link #finish} has returned; closing it before that
 * discards it, so a try-with-resources block leaves nothing behind when it fails.
 */
public interface OutputFile extends Closeable {
  String location();

  void write(byte[] bytes, int offset, int length) throws IOException;

  /** Completes the file. When this returns, its bytes and its name survive a power cut. */
  void finish() throws IOException;

  /** The same, but a store with slow requests may go on in the background, even past a close. */
  default Future<?> startFinishing() throws IOException {
    finish();
    return CompletableFuture.completedFuture(null);
  }
}
