package dev.firn.internal.data.vector;

import java.util.zip.CRC32;

/** The checksum of Parquet pages, footer seals and deletion vectors. */
public final class Checksums {
  private Checksums() {}

  public static int crc32(byte[] bytes, int offset, int length) {
    CRC32 checksum = new CRC32();
    checksum.update(bytes, offset, length);
    return (int) checksum.getValue();
  }
}
