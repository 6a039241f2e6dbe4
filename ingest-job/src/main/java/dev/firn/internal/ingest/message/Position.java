package dev.firn.internal.ingest.message;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * Where the reading of a log goes on.
 *
 * @param identity tells the log from another of its name: Kafka's topic id, or a checksum of the
 *     lines so far
 */
public record Position(long offset, String identity) {
  public static void write(DataOutput out, Position position) throws IOException {
    out.writeLong(position.offset);
    out.writeUTF(position.identity);
  }

  public static Position read(DataInput in) throws IOException {
    return new Position(in.readLong(), in.readUTF());
  }
}
