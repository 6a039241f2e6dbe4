package dev.firn.internal.ingest.avro;

import java.io.EOFException;
import java.io.IOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Avro's decoder over one message, which believes no length that the bytes left cannot bear out.
 */
final class Datum {
  private BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(new byte[0], null);

  void start(byte[] message, int offset) {

    decoder = DecoderFactory.get().binaryDecoder(message, offset, message.length - offset, decoder);
  }

  BinaryDecoder decoder() {
    return decoder;
  }

  int remaining() throws IOException {
    return decoder.inputStream().available();
  }

  int index(int choices) throws IOException {
    int index = decoder.readInt();
    if (index < 0 || index >= choices) {
      throw new IOException(
          "it chooses number " + index + " of " + choices + " branches or symbols");
    }
    return index;
  }

  /** The decoder takes any other byte than one for false. */
  int bit() throws IOException {
    int bit = fixed(1)[0];
    if (bit != 0 && bit != 1) {
      throw new IOException("a boolean is " + bit);
    }
    return bit;
  }

  byte[] bytes() throws IOException {
    return fixed(decoder.readLong());
  }

  byte[] fixed(long length) throws IOException {
    if (length < 0 || length > remaining()) {
      throw new EOFException();
    }
    byte[] value = new byte[(int) length];
    decoder.readFixed(value);
    return value;
  }

  /** The items in the next block of an array or a map, which is zero at its end. */
  long block() throws IOException {
    long count = decoder.readLong();
    if (count < 0) {
      decoder.readLong();
    }
    if (count == Long.MIN_VALUE) {
      throw new EOFException();
    }
    return Math.abs(count);
  }
}
