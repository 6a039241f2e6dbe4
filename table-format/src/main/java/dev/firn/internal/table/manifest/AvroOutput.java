package dev.firn.internal.table.manifest;

import dev.firn.internal.table.schema.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.Encoder;
import org.jspecify.annotations.Nullable;

/** An Avro file built in memory, from values that encode themselves in the order of its schema. */
final class AvroOutput<T> {
  private static final int DEFLATE_LEVEL = 6;

  /** Encodes one value. */
  interface Encoding<T> {
    void write(Encoder out, T value) throws IOException;
  }

  private final ByteArrayOutputStream content = new ByteArrayOutputStream();
  private final DataFileWriter<T> writer;

  AvroOutput(Schema schema, Map<String, String> header, Encoding<T> encoding) throws IOException {
    writer =
        new DataFileWriter<>(
            new DatumWriter<T>() {
              @Override
              public void setSchema(Schema unused) {}

              @Override
              public void write(T value, Encoder out) throws IOException {
                encoding.write(out, value);
              }
            });
    header.forEach(writer::setMeta);
    writer.setCodec(CodecFactory.deflateCodec(DEFLATE_LEVEL)).create(schema, content);
  }

  void append(T value) throws IOException {
    writer.append(value);
  }

  /** The size so far, which lags by a block until the file is finished. */
  long sizeBytes() {
    return content.size();
  }

  /** The exact size so far, at the cost of ending a block. */
  long flushedBytes() throws IOException {
    writer.flush();
    return content.size();
  }

  byte[] finish() throws IOException {
    writer.close();
    return content.toByteArray();
  }

  static <V> void optional(Encoder out, @Nullable V value, Encoding<V> encoding)
      throws IOException {
    out.writeIndex(value == null ? 0 : 1);
    if (value != null) {
      encoding.write(out, value);
    }
  }

  /** An empty list is written as null, which means unknown. */
  static <V> void optionalList(Encoder out, List<V> values, Encoding<V> encoding)
      throws IOException {
    out.writeIndex(values.isEmpty() ? 0 : 1);
    if (!values.isEmpty()) {
      list(out, values, encoding);
    }
  }

  static <V> void list(Encoder out, List<V> values, Encoding<V> encoding) throws IOException {
    out.writeArrayStart();
    out.setItemCount(values.size());
    for (V value : values) {
      out.startItem();
      encoding.write(out, value);
    }
    out.writeArrayEnd();
  }

  static void bytes(Encoder out, Bytes bytes) throws IOException {
    out.writeBytes(bytes.toArray());
  }
}
