package dev.firn.internal.data.format.parquet.decode;

import java.io.IOException;

/** Yields the small numbers that levels and dictionary ids are. */
public interface IntDecoder {
  /** Fills the start of an array. */
  void read(int[] values, int count) throws IOException;

  /** Moves past the next values if they are known, without looking at each, to be all this one. */
  default boolean skipRunOf(int value, int count) throws IOException {
    return false;
  }

  /** The encoding of levels that came before the hybrid one, with the highest bit first. */
  static IntDecoder bitPacked(PageBytes in, int bitWidth) {
    return new IntDecoder() {
      private int bits;
      private int available;

      @Override
      public void read(int[] values, int count) throws IOException {
        for (int i = 0; i < count; i++) {
          for (; available < bitWidth; available += Byte.SIZE) {
            bits = bits << Byte.SIZE | in.readByte();
          }
          available -= bitWidth;
          values[i] = bits >>> available & ((1 << bitWidth) - 1);
        }
      }
    };
  }
}
