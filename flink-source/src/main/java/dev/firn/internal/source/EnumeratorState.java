package dev.firn.internal.source;

import dev.firn.internal.flink.Serializers;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * What the enumerator keeps in a checkpoint: how far it has planned, and what is not handed out.
 */
public record EnumeratorState(String tableUuid, Position position, List<FileSplit> pending) {
  static final SimpleVersionedSerializer<EnumeratorState> SERIALIZER =
      Serializers.versionOne("the source's state", EnumeratorState::write, EnumeratorState::read);

  public EnumeratorState {
    pending = List.copyOf(pending);
  }

  private static void write(DataOutput out, EnumeratorState state) throws IOException {
    out.writeUTF(state.tableUuid);
    out.writeBoolean(state.position.started());
    Serializers.writeNullable(out, state.position.snapshotId(), DataOutput::writeLong);
    Serializers.writeList(out, state.pending, FileSplit::write);
  }

  private static EnumeratorState read(DataInput in) throws IOException {
    return new EnumeratorState(
        in.readUTF(),
        new Position(in.readBoolean(), Serializers.readNullable(in, DataInput::readLong)),
        Serializers.readList(in, FileSplit::read));
  }
}
