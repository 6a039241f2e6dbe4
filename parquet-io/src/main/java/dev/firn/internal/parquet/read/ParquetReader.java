package dev.firn.internal.parquet.read;

import dev.firn.FirnException;
import dev.firn.internal.parquet.Codec;
import dev.firn.internal.parquet.PhysicalTypes;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.storage.InputFile;
import dev.firn.internal.vector.LittleEndian;
import dev.firn.internal.vector.StructVector;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Reads a Parquet file in batches. Whatever goes wrong is reported with the file's name. */
public final class ParquetReader implements Closeable {
  private static final int TAIL_BYTES = 2 * Integer.BYTES;
  private static final int BATCH_ROWS = 2_048;
  private static final int BATCH_BYTES = 4 << 20;

  /**
   * Sizes are known only after decoding, so a batch is filled in steps of at most this many rows.
   */
  private static final int MAX_STEP_ROWS = 256;

  private final InputFile file;
  private final StructType projection;
  private final Codec codec = new Codec();
  private final List<RowGroup> rowGroups;
  private final Assembler assembler;
  private int nextRowGroup;
  private long rowsLeftInGroup;
  private int stepRows = 1;

  /**
   * Takes ownership of the file.
   *
   * @param constants by field id, the values of columns that the file may lack
   */
  public ParquetReader(
      InputFile file, StructType projection, Map<Integer, @Nullable Object> constants)
      throws IOException {
    this.file = file;
    this.projection = projection;
    try {
      FileMetaData footer = readFooter(file);
      rowGroups = footer.getRow_groups();
      assembler = new Assembler(FileNode.root(footer.getSchema()), projection, constants);
    } catch (IOException | RuntimeException e) {
      file.close();
      throw failure(file, e);
    }
  }

  public long rowCount() {
    return rowGroups.stream().mapToLong(RowGroup::getNum_rows).sum();
  }

  /**
   * Replaces the contents of a batch of the projection's type by the next rows: a few thousand, or
   * fewer if they are wide.
   *
   * @return false at the end of the file
   */
  public boolean next(StructVector batch) {
    return next(batch, BATCH_ROWS);
  }

  /** Like {@link #next(StructVector)}, with a lower limit on the rows. */
  public boolean next(StructVector batch, int maxRows) {
    batch.clear();
    long bytes = 0;
    while (batch.size() < maxRows
        && bytes < BATCH_BYTES
        && read(batch, Math.min(stepRows, maxRows - batch.size())) > 0) {
      bytes = batch.dataBytes();
      stepRows =
          (int)
              Math.min(
                  Math.min(MAX_STEP_ROWS, 2 * stepRows),
                  1 + (long) BATCH_BYTES / 4 * batch.size() / (bytes + 1));
    }
    return batch.size() > 0;
  }

  private int read(StructVector batch, int maxRows) {
    try {
      while (rowsLeftInGroup <= 0) {
        if (nextRowGroup == rowGroups.size()) {
          return 0;
        }
        startRowGroup(rowGroups.get(nextRowGroup++));
      }
      int rows = (int) Math.min(maxRows, rowsLeftInGroup);
      assembler.read(batch, rows);
      rowsLeftInGroup -= rows;
      return rows;
    } catch (IOException | RuntimeException e) {
      throw failure(file, e);
    }
  }

  /** Passes over rows, without touching the row groups that lie wholly among them. */
  public void skip(long rows) {
    long left = rows;
    StructVector discarded = new StructVector(projection.fields());
    while (left > 0 && (rowsLeftInGroup > 0 || nextRowGroup < rowGroups.size())) {
      if (rowsLeftInGroup == 0 && rowGroups.get(nextRowGroup).getNum_rows() <= left) {
        left -= rowGroups.get(nextRowGroup++).getNum_rows();
      } else {
        next(discarded, (int) Math.min(left, BATCH_ROWS));
        left -= discarded.size();
      }
    }
  }

  @Override
  public void close() throws IOException {
    codec.close();
    file.close();
  }

  private void startRowGroup(RowGroup group) throws IOException {
    rowsLeftInGroup = group.getNum_rows();
    if (rowsLeftInGroup > 0) {
      for (ColumnReader reader : assembler.readers()) {
        reader.startChunk(
            file, group.getColumns().get(reader.column().firstColumn()).getMeta_data(), codec);
      }
    }
  }

  private static FileMetaData readFooter(InputFile file) throws IOException {
    long length = file.length();
    byte[] tail = new byte[TAIL_BYTES];
    if (length > TAIL_BYTES) {
      file.readFully(length - TAIL_BYTES, tail, 0, TAIL_BYTES);
    }
    int footerLength = LittleEndian.getInt(tail, 0);
    if (LittleEndian.getInt(tail, Integer.BYTES) != PhysicalTypes.MAGIC
        || footerLength < 0
        || footerLength > length - TAIL_BYTES) {
      throw new IOException("it is truncated, or not a Parquet file");
    }
    byte[] footer = new byte[footerLength];
    file.readFully(length - TAIL_BYTES - footerLength, footer, 0, footerLength);
    return Util.readFileMetaData(new ByteArrayInputStream(footer));
  }

  /** Damage shows up in the decoders as indexes out of bounds and the like. */
  private static FirnException failure(InputFile file, Exception cause) {
    boolean explained =
        (cause instanceof FirnException || cause instanceof IOException)
            && cause.getMessage() != null;
    return new FirnException(
        "Cannot read "
            + file.location()
            + ": "
            + (explained ? cause.getMessage() : cause.toString()),
        cause);
  }
}
