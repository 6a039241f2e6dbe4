package dev.firn.internal.data.format.parquet.write;

/** Remembers from file to file that a column defeats a dictionary, which spares hashing it. */
final class DictionaryHistory {
  /** Fewer values than this have had no chance to repeat. */
  private static final int MIN_SAMPLE = 1_000;

  private static final int CHUNKS_UNTIL_RETRY = 16;

  private int chunksToSkip;

  /** Asked once for each new column chunk. */
  boolean isWorthTrying() {
    if (chunksToSkip == 0) {
      return true;
    }
    chunksToSkip--;
    return false;
  }

  void recordDefeat(int values) {
    if (values >= MIN_SAMPLE) {
      chunksToSkip = CHUNKS_UNTIL_RETRY;
    }
  }
}
