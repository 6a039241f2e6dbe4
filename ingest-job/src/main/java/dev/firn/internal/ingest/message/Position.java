package dev.firn.internal.ingest.message;

import dev.firn.internal.flink.state.Serializers;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Where the reading of a log goes on.
 *
 * @param identity tells the log from another of its name: Kafka's topic id, or a checksum of the
 *     lines so far
 * @param last the Kafka record before the offset, if it is known. Only transaction markers, aborted
 *     records and gaps lie between the two.
 */
public record Position(long offset, String identity, @Nullable LastRecord last) {
  public Position(long offset, String identity) {
    this(offset, identity, null);
  }

  public static void write(DataOutput out, Position position) throws IOException {
    out.writeLong(position.offset);
    out.writeUTF(position.identity);
    Serializers.writeNullable(out, position.last, LastRecord::write);
  }

  public static Position read(DataInput in) throws IOException {
    return new Position(
        in.readLong(), in.readUTF(), Serializers.readNullable(in, LastRecord::read));
  }
}
