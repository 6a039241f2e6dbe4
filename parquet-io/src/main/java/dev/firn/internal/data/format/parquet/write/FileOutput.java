package dev.firn.internal.data.format.parquet.write;

import dev.firn.internal.data.vector.ByteSink;
import dev.firn.internal.table.storage.OutputFile;
import java.io.IOException;
import java.io.OutputStream;

/** Buffers small writes to a file, and counts its bytes. */
final class FileOutput extends OutputStream {
  private static final int BUFFER_BYTES = 1 << 16;

  private final OutputFile file;
  private final ByteSink buffer = new ByteSink();
  private long position;

  FileOutput(OutputFile file) {
    this.file = file;
  }

  String location() {
    return file.location();
  }

  long position() {
    return position;
  }

  @Override
  public void write(int value) {
    buffer.write(value);
    position++;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    if (buffer.size() + length > BUFFER_BYTES) {
      drain();
    }
    if (length > BUFFER_BYTES) {
      file.write(bytes, offset, length);
    } else {
      buffer.write(bytes, offset, length);
    }
    position += length;
  }

  void writeInt(int value) {
    buffer.writeInt(value);
    position += Integer.BYTES;
  }

  void finish() throws IOException {
    drain();
    file.finish();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void drain() throws IOException {
    file.write(buffer.array(), 0, buffer.size());
    buffer.clear();
  }
}
