package dev.firn.internal.data.format.parquet.read;

import dev.firn.internal.data.format.parquet.PhysicalTypes;
import dev.firn.internal.data.format.parquet.decode.HybridDecoder;
import dev.firn.internal.data.format.parquet.decode.IntDecoder;
import dev.firn.internal.data.format.parquet.decode.PageBytes;
import dev.firn.internal.data.format.parquet.decode.ValueDecoder;
import java.io.IOException;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

/**
 * The three parts of a data page of either version: repetition levels, definition levels, values.
 */
final class PageDecoder {
  private final FileNode column;
  private final Encoding encoding;
  private final PageBytes body;
  private final @Nullable IntDecoder repetitions;
  private final @Nullable IntDecoder definitions;

  // Made when first used, since a page of nulls may have no bytes for them.
  private @Nullable IntDecoder ids;
  private @Nullable ValueDecoder values;

  PageDecoder(FileNode column, Pages.Page page, PageBytes body) throws IOException {
    this.column = column;
    this.body = body;
    encoding = page.encoding();
    DataPageHeaderV2 v2 = page.header().getData_page_header_v2();
    if (v2 != null) {
      repetitions = hybrid(body.slice(v2.getRepetition_levels_byte_length()), column.repetition());
      definitions = hybrid(body.slice(v2.getDefinition_levels_byte_length()), column.definition());
    } else {
      DataPageHeader v1 = page.header().getData_page_header();
      repetitions =
          levels(body, v1.getRepetition_level_encoding(), column.repetition(), v1.getNum_values());
      definitions =
          levels(body, v1.getDefinition_level_encoding(), column.definition(), v1.getNum_values());
    }
  }

  /** Repetition levels that can only be zero are left untouched. */
  void readRepetitions(int[] into, int count) throws IOException {
    if (repetitions != null) {
      read(repetitions, into, count, column.repetition());
    }
  }

  /** Returns false, and leaves the array untouched, where a run says that no value is missing. */
  boolean readDefinitions(int[] into, int count) throws IOException {
    if (definitions == null || definitions.skipRunOf(column.definition(), count)) {
      return false;
    }
    read(definitions, into, count, column.definition());
    return true;
  }

  boolean usesDictionary() {
    return Pages.usesDictionary(encoding);
  }

  void readIds(int[] into, int count, int dictionarySize) throws IOException {
    if (ids == null) {
      ids = new HybridDecoder(body, body.readByte());
    }
    read(ids, into, count, dictionarySize - 1);
  }

  ValueDecoder values() throws IOException {
    if (values == null) {
      values = ValueDecoder.of(encoding, column.element(), body);
    }
    return values;
  }

  private void read(IntDecoder decoder, int[] into, int count, int max) throws IOException {
    decoder.read(into, count);
    int signs = 0;
    for (int i = 0; i < count; i++) {
      signs |= into[i] | (max - into[i]);
    }
    if (signs < 0) {
      throw new IOException(
          "column '" + column.name() + "' has a level or dictionary id that is out of range");
    }
  }

  private static @Nullable IntDecoder levels(PageBytes body, Encoding encoding, int max, int count)
      throws IOException {
    if (max == 0) {
      return null;
    }
    int bitWidth = PhysicalTypes.bitWidth(max);
    return switch (encoding) {
      case RLE -> hybrid(body.prefixedSlice(), max);
      case BIT_PACKED ->
          IntDecoder.bitPacked(body.slice(((long) count * bitWidth + 7) / Byte.SIZE), bitWidth);
      default -> throw new IOException("the " + encoding + " encoding of levels is not supported");
    };
  }

  private static @Nullable IntDecoder hybrid(PageBytes bytes, int max) throws IOException {
    return max == 0 ? null : new HybridDecoder(bytes, PhysicalTypes.bitWidth(max));
  }
}
