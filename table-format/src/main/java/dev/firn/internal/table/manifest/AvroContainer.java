package dev.firn.internal.table.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.storage.InputFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.SeekableInput;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * The blocks and records of an Avro file. Avro's reader would allocate whatever lengths the header
 * and the blocks claim, and take a cut for the end of the file, so this checks each before it is
 * read.
 */
public final class AvroContainer {
  private static final int MAGIC_BYTES = 4;
  private static final int SYNC_BYTES = 16;
  private static final int BLOCK_START_BYTES = 32;
  private static final int MAX_SNAPPY_RATIO = 32;
  private static final int MAX_HEADER_VALUE_BYTES = 32 << 20;

  private static final Bytes ENCRYPTED_MAGIC = Bytes.wrap("AGS1".getBytes(UTF_8));

  // Avro's fast reader compiles each schema anew, which a manifest is too short to repay.
  private static final GenericData MODEL = new GenericData().setFastReaderEnabled(false);

  /** Records that have been decompressed, but not decoded. */
  record Block(long records, AvroInput content) {}

  /** Where a block's compressed bytes lie. */
  private record Frame(long records, long bytes, long end) {}

  private final InputFile file;
  private final long length;
  private final byte[] sync;
  private final Map<String, byte[]> header = new HashMap<>();
  private final Schema schema;
  private final @Nullable String codec;
  private final Inflation inflation = new Inflation();
  private long offset;

  /** Opened only once it is needed, since it parses the schema again. */
  private @Nullable DataFileReader<Object> reader;

  /** The file stays the caller's to close. */
  public AvroContainer(InputFile file) throws IOException {
    this.file = file;
    length = file.length();
    Bytes magic = Bytes.wrap(file.readRange(0, MAGIC_BYTES));
    if (magic.equals(ENCRYPTED_MAGIC)) {
      throw new IOException("encrypted files are not supported");
    }
    Input input = new Input();
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(input, null);
    sync = readHeader(in);
    offset = input.tell() - in.inputStream().available();
    byte[] schemaJson = header.get(DataFileConstants.SCHEMA);
    if (!magic.equals(Bytes.wrap(DataFileConstants.MAGIC)) || schemaJson == null) {
      throw new IOException("it is not an Avro file");
    }
    schema = ParsedAvroSchemas.of(schemaJson);
    codec = header(DataFileConstants.CODEC);
    // Avro knows this codec, but needs a further library for it.
    if ("xz".equals(codec)) {
      throw new IOException("the xz codec is not supported");
    }
  }

  public Schema schema() {
    return schema;
  }

  public @Nullable String header(String key) {
    byte[] value = header.get(key);
    return value == null ? null : new String(value, UTF_8);
  }

  /** Where the next block starts, once all the records of the last have been taken. */
  public long offset() {
    return reader == null ? offset : reader.previousSync();
  }

  /** Starts the next block, and returns the number of its records: zero at the end of the file. */
  public long nextBlock() throws IOException {
    if (offset() == length) {
      return 0;
    }
    long records = checkBlock().records();
    start();
    return records;
  }

  /** Takes a whole block, whose content lasts until the next call. Returns null at the end. */
  @Nullable Block nextEncodedBlock() throws IOException {
    if (offset() == length) {
      return null;
    }
    Frame frame = checkBlock();
    if ("deflate".equals(codec)) {
      byte[] deflated = file.readRange(frame.end() - frame.bytes(), frame.bytes());
      offset = frame.end() + SYNC_BYTES;
      return new Block(frame.records(), inflation.inflate(deflated));
    }
    start();
    ByteBuffer content = reader().nextBlock();
    int first = content.arrayOffset() + content.position();
    return new Block(
        frame.records(), new AvroInput(content.array(), first, first + content.remaining()));
  }

  private Frame checkBlock() throws IOException {
    byte[] start = file.readRange(offset(), Math.min(BLOCK_START_BYTES, length - offset()));
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(start, null);
    long records = in.readLong();
    long bytes = in.readLong();
    long end = offset() + start.length - in.inputStream().available() + bytes;
    // Snappy starts with an unsigned length, which reads here as about half of itself with either
    // sign.
    if (records <= 0
        || bytes < 0
        || !Arrays.equals(sync, file.readRange(end, SYNC_BYTES))
        || ("snappy".equals(codec) && Math.abs(in.readLong()) > bytes * MAX_SNAPPY_RATIO / 2)) {
      throw new IOException("a block is damaged");
    }
    return new Frame(records, bytes, end);
  }

  private void start() throws IOException {
    if (!reader().hasNext()) {
      throw new IOException("a block is damaged");
    }
  }

  public Object nextRecord() {
    return requireNonNull(reader).next();
  }

  /** Passes over a block that has just been started. */
  public void skipBlock() throws IOException {
    reader().nextBlock();
  }

  private DataFileReader<Object> reader() throws IOException {
    if (reader == null) {
      reader = new DataFileReader<>(new Input(), new GenericDatumReader<>(null, null, MODEL));
    }
    return reader;
  }

  /** Returns the marker that ends it, and every block. */
  private byte[] readHeader(BinaryDecoder in) throws IOException {
    in.skipFixed(MAGIC_BYTES);
    for (long entries = in.readMapStart(); entries != 0; entries = in.mapNext()) {
      for (long i = 0; i < entries; i++) {
        header.put(new String(readBytes(in), UTF_8), readBytes(in));
      }
    }
    byte[] marker = new byte[SYNC_BYTES];
    in.readFixed(marker);
    return marker;
  }

  private byte[] readBytes(BinaryDecoder in) throws IOException {
    long count = in.readLong();
    if (count < 0 || count > Math.min(length, MAX_HEADER_VALUE_BYTES)) {
      throw new IOException("it is truncated, or not an Avro file");
    }
    byte[] bytes = new byte[(int) count];
    in.readFixed(bytes);
    return bytes;
  }

  private final class Input extends InputStream implements SeekableInput {
    private long position;

    @Override
    public void seek(long target) {
      position = target;
    }

    @Override
    public long tell() {
      return position;
    }

    @Override
    public long length() {
      return length;
    }

    @Override
    public int read() throws IOException {
      return position < length ? file.readRange(position++, 1)[0] & 0xff : -1;
    }

    @Override
    public int read(byte[] buffer, int offset, int wanted) throws IOException {
      if (position >= length) {
        return -1;
      }
      int count = (int) Math.min(wanted, length - position);
      file.readFully(position, buffer, offset, count);
      position += count;
      return count;
    }
  }
}
