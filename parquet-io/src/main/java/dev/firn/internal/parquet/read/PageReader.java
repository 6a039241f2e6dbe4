package dev.firn.internal.parquet.read;

import dev.firn.FirnException;
import dev.firn.internal.parquet.Codec;
import dev.firn.internal.storage.InputFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;

/** Yields the pages of one column chunk, checked and decompressed. */
final class PageReader {
  /** A page, whose body is little-endian . */
  record Page(PageHeader header, ByteBuffer body) {}

  private final Codec codec;
  private final CompressionCodec compression;
  private final long uncompressedBytes;
  private final byte[] chunk;
  private int position;

  PageReader(InputFile file, ColumnMetaData metadata, Codec codec) throws IOException {
    this.codec = codec;
    compression = metadata.getCodec();
    uncompressedBytes = metadata.getTotal_uncompressed_size();
    long dictionary = metadata.getDictionary_page_offset();
    long start =
        dictionary > 0
            ? Math.min(dictionary, metadata.getData_page_offset())
            : metadata.getData_page_offset();
    long length = metadata.getTotal_compressed_size();
    if (start < 0 || length < 0 || length > file.length() - start) {
      throw new IOException("a column chunk lies outside the file");
    }
    chunk = new byte[Math.toIntExact(length)];
    file.readFully(start, chunk, 0, chunk.length);
  }

  boolean hasNext() {
    return position < chunk.length;
  }

  Page next() throws IOException {
    ByteArrayInputStream in = new ByteArrayInputStream(chunk, position, chunk.length - position);
    PageHeader header = Util.readPageHeader(in);
    int start = chunk.length - in.available();
    int length = header.getCompressed_page_size();
    int size = header.getUncompressed_page_size();
    if (length < 0 || length > in.available() || size < 0 || size > uncompressedBytes) {
      throw new IOException("a page is larger than its column chunk");
    }
    if (header.isSetCrc()) {
      CRC32 checksum = new CRC32();
      checksum.update(chunk, start, length);
      if ((int) checksum.getValue() != header.getCrc()) {
        throw new IOException("a page fails its checksum");
      }
    }
    if (header.isSetData_page_header_v2()) {
      throw new FirnException("version 2 data pages are not supported");
    }
    position = start + length;
    return new Page(
        header,
        ByteBuffer.wrap(codec.decompress(compression, chunk, start, length, size))
            .order(ByteOrder.LITTLE_ENDIAN));
  }
}
