package dev.firn.internal.data.format.parquet.decode;

import dev.firn.internal.data.vector.ByteSink;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.ColumnVector;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Decodes DELTA_LENGTH_BYTE_ARRAY, which has all the lengths before all the bytes, and
 * DELTA_BYTE_ARRAY, which first says how much each value shares with the one before it.
 */
final class DeltaBytesDecoder implements ValueDecoder {
  private final PageBytes in;
  private final @Nullable DeltaDecoder prefixLengths;
  private final DeltaDecoder lengths;
  private final int fixedLength;
  private final ByteSink value = new ByteSink();

  DeltaBytesDecoder(PageBytes in, boolean sharesPrefixes, int fixedLength) throws IOException {
    this.in = in;
    this.fixedLength = fixedLength;
    prefixLengths = sharesPrefixes ? DeltaDecoder.split(in) : null;
    lengths = DeltaDecoder.split(in);
  }

  @Override
  public void read(int count, ColumnVector vector) throws IOException {
    for (int i = 0; i < count; i++) {
      int shared = prefixLengths == null ? 0 : (int) prefixLengths.next();
      int length = (int) lengths.next();
      if (shared < 0
          || shared > value.size()
          || (fixedLength > 0 && shared + length != fixedLength)) {
        throw new IOException("a page has a value of an impossible length");
      }
      value.clear();
      value.advance(shared);
      value.write(in.array, in.take(length), length);
      ((BytesVector) vector).append(value.array(), 0, value.size());
    }
  }
}
