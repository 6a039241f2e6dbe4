package dev.firn.internal.data.format;

import dev.firn.internal.data.vector.StructVector;
import java.io.Closeable;
import java.io.IOException;

/** Decodes the rows of one file, in order. It may pass over rows that are not wanted. */
public interface FileReader extends Closeable {
  long END = -1;

  /** Moves to the next row to read, and returns its position in the file, or {@link #END}. */
  long seekNext() throws IOException;

  /**
   * After {@link #seekNext}, appends at least that row and those that directly follow it. Returns
   * how many.
   */
  int read(StructVector batch, int maxRows) throws IOException;
}
