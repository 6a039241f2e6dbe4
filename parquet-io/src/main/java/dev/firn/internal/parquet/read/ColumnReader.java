package dev.firn.internal.parquet.read;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.parquet.Codec;
import dev.firn.internal.parquet.PhysicalTypes;
import dev.firn.internal.schema.Type;
import dev.firn.internal.storage.InputFile;
import dev.firn.internal.vector.ColumnVector;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

/** Walks the levels and values of one column of a file, row group by row group. */
final class ColumnReader {
  /** Receives a run of levels, from {@code from} up to {@code to}, all within one page. */
  interface LevelConsumer {
    void accept(int[] repetitions, int[] definitions, int from, int to) throws IOException;
  }

  private final FileNode column;
  private @Nullable PageReader pages;
  private long valuesLeft;
  private PageReader.@Nullable Page dictionaryPage;
  private @Nullable ColumnVector dictionary;

  private ByteBuffer body = ByteBuffer.allocate(0);
  private int[] repetitions = {};
  private int[] definitions = {};
  private int[] dictionaryIds = {};
  private boolean dictionaryEncoded;
  private int levelCount;
  private int nextLevel;
  private int nextValue;

  ColumnReader(FileNode column) {
    this.column = column;
  }

  FileNode column() {
    return column;
  }

  void startChunk(InputFile file, ColumnMetaData metadata, Codec codec) throws IOException {
    pages = new PageReader(file, metadata, codec);
    valuesLeft = metadata.getNum_values();
    dictionaryPage = null;
    dictionary = null;
    levelCount = 0;
    nextLevel = 0;
  }

  /** Hands over the levels of the next rows. A row may go on in the following page. */
  void readRows(int rows, LevelConsumer consumer) throws IOException {
    int left = rows;
    while ((left > 0 || column.repetition() > 0) && (nextLevel < levelCount || nextPage())) {
      int end = nextLevel;
      if (column.repetition() == 0) {
        end += Math.min(left, levelCount - nextLevel);
        left -= end - nextLevel;
      } else {
        for (; end < levelCount && (left > 0 || repetitions[end] != 0); end++) {
          left -= repetitions[end] == 0 ? 1 : 0;
        }
      }
      consumer.accept(repetitions, definitions, nextLevel, end);
      nextLevel = end;
      if (end < levelCount) {
        break;
      }
    }
    if (left > 0) {
      throw new IOException(
          "column '" + column.element().getName() + "' has fewer rows than its row group");
    }
  }

  /** Appends the next values of the current page. */
  void readValues(int count, PlainDecoder decoder, Type type, ColumnVector vector)
      throws IOException {
    if (dictionaryEncoded) {
      vector.appendRows(dictionary(decoder, type), dictionaryIds, nextValue, count);
    } else {
      decoder.read(body, nextValue, count, vector);
    }
    nextValue += count;
  }

  private ColumnVector dictionary(PlainDecoder decoder, Type type) {
    if (dictionary == null) {
      PageReader.Page page = requireNonNull(dictionaryPage);
      dictionary = ColumnVector.of(type);
      decoder.read(page.body(), 0, dictionaryEntries(), dictionary);
    }
    return dictionary;
  }

  private int dictionaryEntries() {
    return dictionaryPage == null
        ? 0
        : dictionaryPage.header().getDictionary_page_header().getNum_values();
  }

  private boolean nextPage() throws IOException {
    while (pages != null && pages.hasNext()) {
      PageReader.Page page = pages.next();
      if (page.header().isSetDictionary_page_header()) {
        dictionaryPage = page;
      } else if (page.header().isSetData_page_header()) {
        startPage(page.header().getData_page_header(), page.body());
        return true;
      }
    }
    return false;
  }

  private void startPage(DataPageHeader header, ByteBuffer pageBody) throws IOException {
    levelCount = header.getNum_values();
    if (levelCount < 0 || levelCount > valuesLeft) {
      throw new IOException("a page has more values than its column chunk");
    }
    valuesLeft -= levelCount;
    if (levelCount > definitions.length) {
      repetitions = new int[levelCount];
      definitions = new int[levelCount];
      dictionaryIds = new int[levelCount];
    }
    body = pageBody;
    nextLevel = 0;
    nextValue = 0;
    readLevels(header.getRepetition_level_encoding(), column.repetition(), repetitions);
    readLevels(header.getDefinition_level_encoding(), column.definition(), definitions);
    dictionaryEncoded =
        switch (header.getEncoding()) {
          case PLAIN -> false;
          case PLAIN_DICTIONARY, RLE_DICTIONARY -> true;
          default -> throw unsupported(header.getEncoding());
        };
    if (dictionaryEncoded) {
      readDictionaryIds();
    }
  }

  private void readLevels(Encoding encoding, int max, int[] levels) throws IOException {
    if (max == 0) {
      return;
    }
    if (encoding != Encoding.RLE) {
      throw unsupported(encoding);
    }
    int length = body.getInt();
    HybridDecoder.decode(
        body.slice(body.position(), length), PhysicalTypes.bitWidth(max), levels, levelCount);
    body.position(body.position() + length);
  }

  private void readDictionaryIds() throws IOException {
    int present = 0;
    for (int i = 0; i < levelCount; i++) {
      present += definitions[i] == column.definition() ? 1 : 0;
    }
    if (present > 0) {
      HybridDecoder.decode(body, body.get(), dictionaryIds, present);
    }
    int entries = dictionaryEntries();
    for (int i = 0; i < present; i++) {
      Objects.checkIndex(dictionaryIds[i], entries);
    }
  }

  private static FirnException unsupported(Encoding encoding) {
    return new FirnException("the " + encoding + " encoding is not supported");
  }
}
