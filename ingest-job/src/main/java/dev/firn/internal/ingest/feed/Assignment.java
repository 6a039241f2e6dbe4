package dev.firn.internal.ingest.feed;

import dev.firn.internal.flink.state.Serializers;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/**
 * A log for one reader.
 *
 * @param end the offset before which it stops, or null
 */
record Assignment(Log log, Position start, @Nullable Long end) implements SourceSplit {
  /** Flink requires the id under which the Kafka connector reports that it has finished. */
  @Override
  public String splitId() {
    return Topics.partition(log).toString();
  }

  static void write(DataOutput out, Assignment assignment) throws IOException {
    Log.write(out, assignment.log);
    Position.write(out, assignment.start);
    Serializers.writeNullable(out, assignment.end, DataOutput::writeLong);
  }

  static Assignment read(DataInput in) throws IOException {
    return new Assignment(
        Log.read(in), Position.read(in), Serializers.readNullable(in, DataInput::readLong));
  }
}
