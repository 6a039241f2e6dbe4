package dev.firn.internal.data.format.parquet.read;

import dev.firn.internal.data.format.FileReader;
import dev.firn.internal.data.format.FileSchema;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.format.parquet.Codec;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.storage.InputFile;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.parquet.format.RowGroup;

/** Reads a Parquet file, passing over the row groups and pages that cannot pass a filter. */
public final class ParquetReader implements FileReader {
  private final InputFile file;
  private final Slice slice;
  private final Codec codec = new Codec();
  private final List<RowGroup> rowGroups;
  private final Assembler assembler;
  private final List<ColumnReader> readers;
  private final RowGroupFilter filter;

  /** What is left to read of the current row group. */
  private final Deque<RowGroupFilter.Range> ranges = new ArrayDeque<>();

  private int nextRowGroup;
  private long groupStart;
  private long groupEnd;

  /** The row within the group at which the column readers stand. */
  private long row;

  /** Takes ownership of the file. The filter prunes by those of its columns that are read. */
  public ParquetReader(InputFile file, FileSchema schema, Expression filter, Slice slice)
      throws IOException {
    this(file, schema, filter, slice, StoredType.Nanos.CUT);
  }

  ParquetReader(
      InputFile file, FileSchema schema, Expression filter, Slice slice, StoredType.Nanos nanos)
      throws IOException {
    this.file = file;
    this.slice = slice;
    Footer footer = new Footer(file);
    rowGroups = footer.rowGroups();
    assembler = new Assembler(footer.root(), schema, nanos);
    readers = assembler.readers();
    this.filter = new RowGroupFilter(file, footer, filter, assembler.flatColumns());
  }

  public long rowCount() {
    return rowGroups.stream().mapToLong(RowGroup::getNum_rows).sum();
  }

  @Override
  public long seekNext() throws IOException {
    while (ranges.isEmpty()) {
      if (nextRowGroup == rowGroups.size()) {
        return END;
      }
      startRowGroup(rowGroups.get(nextRowGroup++));
    }
    long from = ranges.getFirst().from();
    if (row < from) {
      for (ColumnReader reader : readers) {
        reader.skipRows(from - row);
      }
      row = from;
    }
    return groupStart + row;
  }

  @Override
  public int read(StructVector batch, int maxRows) throws IOException {
    int rows = (int) Math.min(maxRows, ranges.getFirst().to() - row);
    assembler.read(batch, rows);
    row += rows;
    if (row == ranges.getFirst().to()) {
      ranges.removeFirst();
    }
    return rows;
  }

  @Override
  public void close() throws IOException {
    codec.close();
    file.close();
  }

  private void startRowGroup(RowGroup group) throws IOException {
    groupStart = groupEnd;
    groupEnd += group.getNum_rows();
    row = 0;
    long firstWanted = slice.firstRow() - groupStart;
    if (groupEnd == groupStart
        || firstWanted >= group.getNum_rows()
        || !slice.covers(offset(group))) {
      return;
    }
    for (RowGroupFilter.Range range : filter.ranges(group)) {
      if (range.to() > firstWanted) {
        ranges.add(new RowGroupFilter.Range(Math.max(range.from(), firstWanted), range.to()));
      }
    }
    if (ranges.isEmpty()) {
      return;
    }
    file.prefetch(readers.stream().flatMap(reader -> reader.chunkIn(group).stream()).toList());
    for (ColumnReader reader : readers) {
      reader.startRowGroup(file, group, codec);
    }
  }

  /** Whatever this is, exactly one slice of the file covers it. */
  static long offset(RowGroup group) {
    return group.getColumnsSize() == 0 || !group.getColumns().get(0).isSetMeta_data()
        ? 0
        : Math.max(
            0,
            Math.min(Long.MAX_VALUE - 1, Footer.start(group.getColumns().get(0).getMeta_data())));
  }
}
