package dev.firn.internal.data.write;

import dev.firn.internal.table.storage.OutputFile;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.Transfers;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Future;

/** Lets the files of one writer finish side by side, where the store can do that. */
final class Uploads {
  private static final int MAX_UNDER_WAY = 16;

  private final Storage storage;
  private final Deque<Future<?>> underWay = new ArrayDeque<>();

  Uploads(Storage storage) {
    this.storage = storage;
  }

  /** A file that has been finished is safe only after {@link #awaitAll}. */
  OutputFile create(String location) throws IOException {
    OutputFile file = storage.create(location);
    return new OutputFile() {
      @Override
      public String location() {
        return location;
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        file.write(bytes, offset, length);
      }

      @Override
      public void finish() throws IOException {
        awaitAllBut(MAX_UNDER_WAY - 1);
        underWay.add(file.startFinishing());
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  void awaitAll() throws IOException {
    awaitAllBut(0);
  }

  /** Stops what can be stopped. A file that lands all the same is an orphan. */
  void cancel() {
    underWay.forEach(upload -> upload.cancel(true));
  }

  /** An upload that has failed stays listed, so that every later wait fails too. */
  private void awaitAllBut(int count) throws IOException {
    while (underWay.size() > count) {
      Transfers.await(underWay.element());
      underWay.remove();
    }
  }
}
