package dev.firn.internal.data.vector;

import java.io.IOException;

/** Takes batches of rows, and keeps no reference to them. */
public interface BatchReceiver {
  void accept(StructVector rows) throws IOException;
}
