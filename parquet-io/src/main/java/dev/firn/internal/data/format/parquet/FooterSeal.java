package dev.firn.internal.data.format.parquet;

import dev.firn.internal.data.vector.ByteSink;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Checksums for the page indexes and the footer, which Parquet leaves unprotected. They lie between
 * the two, where no other reader looks.
 */
public record FooterSeal(int indexBytes, int indexChecksum, int footerChecksum) {
  public static final int BYTES = 4 * Integer.BYTES;

  /** {@code FRN1}, read as a little-endian int. */
  private static final int MAGIC = 0x314e5246;

  public static Optional<FooterSeal> read(byte[] bytes, int offset) {
    ByteBuffer in = ByteBuffer.wrap(bytes, offset, BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return in.getInt() == MAGIC
        ? Optional.of(new FooterSeal(in.getInt(), in.getInt(), in.getInt()))
        : Optional.empty();
  }

  public void writeTo(ByteSink out) {
    IntStream.of(MAGIC, indexBytes, indexChecksum, footerChecksum).forEach(out::writeInt);
  }
}
