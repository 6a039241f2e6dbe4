package dev.firn.internal.data.format;

import dev.firn.internal.table.manifest.DataFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;

/**
 * A part of a file: the row groups or blocks that start within a range of bytes, from a row on.
 *
 * @param firstRow a position within the whole file
 */
public record Slice(long startByte, long endByte, long firstRow) {
  public static final Slice WHOLE = new Slice(0, Long.MAX_VALUE, 0);

  /** Cuts a file into parts of about this size, at its row groups where they are known. */
  public static List<Slice> of(DataFile file, long targetBytes) {
    List<Slice> slices = new ArrayList<>();
    long start = 0;
    // A size that is far off must not make slices without end.
    long step = Math.max(targetBytes, file.sizeBytes() / 1_000);
    List<Long> cuts =
        file.splitOffsets().isEmpty()
            ? LongStream.range(1, file.sizeBytes() / step).mapToObj(i -> i * step).toList()
            : file.splitOffsets();
    for (long cut : cuts) {
      // A row group that was cut at the target size usually comes out a little smaller.
      if (cut - start >= step - step / 4
          && !Objects.equals(cut, file.splitOffsets().stream().findFirst().orElse(null))) {
        slices.add(new Slice(start, cut, 0));
        start = cut;
      }
    }
    slices.add(new Slice(start, Long.MAX_VALUE, 0));
    return slices;
  }

  public boolean covers(long offset) {
    return offset >= startByte && offset < endByte;
  }

  public boolean coversAll() {
    return startByte == 0 && endByte == Long.MAX_VALUE;
  }

  public long bytesOf(DataFile file) {
    return Math.max(0, Math.min(endByte, file.sizeBytes()) - startByte);
  }

  public Slice from(long row) {
    return new Slice(startByte, endByte, row);
  }
}
