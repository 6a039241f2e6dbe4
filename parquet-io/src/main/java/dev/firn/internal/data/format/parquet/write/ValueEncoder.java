package dev.firn.internal.data.format.parquet.write;

import dev.firn.internal.data.format.parquet.PhysicalTypes;
import dev.firn.internal.data.vector.ByteSink;
import dev.firn.internal.data.vector.ColumnVector;

/**
 * Encodes the values of one column chunk, a page at a time, each step in one tight loop. {@link
 * #load} comes first; the other methods work on the page that it loaded.
 */
sealed interface ValueEncoder permits NumberEncoder, BytesEncoder {

  static ValueEncoder of(Leaf leaf, Scratch scratch) {
    return switch (PhysicalTypes.of(leaf.type())) {
      case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> new BytesEncoder(leaf, scratch);
      default -> new NumberEncoder(leaf.type(), scratch);
    };
  }

  /** Takes the values that are not null from a range of slots, and returns their number. */
  int load(ColumnVector vector, int from, int to);

  /** The size of the page's values in plain encoding. */
  long plainBytes();

  void writePlain(ByteSink out);

  /**
   * The statistics of the page. This comes last, since it may use up the page.
   *
   * @param valueCount the page's values, nulls included
   */
  ValueStatistics statistics(int valueCount);

  /** Whether every reader takes a dictionary for this type. */
  boolean supportsDictionary();

  /** Puts the id of each value into {@link Scratch#dictionaryIds}, adding those that are new. */
  void lookUp();

  int dictionaryEntries();

  /** The size of the dictionary in plain encoding. */
  long dictionaryBytes();

  /** Writes the dictionary in plain encoding. This replaces the loaded page. */
  void writeDictionary(ByteSink out);

  void dropDictionary();

  long heapBytes();
}
