package dev.firn.internal.data.format.parquet.read;

import dev.firn.internal.table.storage.InputFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import shaded.parquet.org.apache.thrift.TBase;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

/** Reads Parquet's structures, with no allocation larger than the bytes that they come from. */
final class Thrift {
  private Thrift() {}

  /** Leaves the stream at the end of the structure. */
  static <T extends TBase<?, ?>> T read(T empty, ByteArrayInputStream in) throws IOException {
    try {
      empty.read(new TCompactProtocol(new TIOStreamTransport(in), in.available(), in.available()));
      return empty;
    } catch (TException | RuntimeException e) {
      throw new IOException("its " + empty.getClass().getSimpleName() + " is damaged", e);
    }
  }

  static <T extends TBase<?, ?>> T read(T empty, InputFile file, long offset, long length)
      throws IOException {
    return read(empty, new ByteArrayInputStream(file.readRange(offset, length)));
  }
}
