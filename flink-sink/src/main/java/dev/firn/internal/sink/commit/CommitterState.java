package dev.firn.internal.sink.commit;

import dev.firn.internal.flink.Serializers;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * All that the committer keeps in a checkpoint.
 *
 * @param sinkId made at a start without state, and kept through every restore
 * @param lastCommitted the newest batch known to be in the table
 * @param pending the batches after it, oldest first
 */
record CommitterState(
    String sinkId, String tableUuid, @Nullable BatchId lastCommitted, List<PendingBatch> pending) {
  static final SimpleVersionedSerializer<CommitterState> SERIALIZER =
      Serializers.versionOne("the committer's state", CommitterState::write, CommitterState::read);

  CommitterState {
    pending = List.copyOf(pending);
  }

  static CommitterState fresh(String sinkId, String tableUuid) {
    return new CommitterState(sinkId, tableUuid, null, List.of());
  }

  CommitterState plus(PendingBatch batch) {
    return new CommitterState(
        sinkId,
        tableUuid,
        lastCommitted,
        Stream.concat(pending.stream(), Stream.of(batch)).toList());
  }

  /** The state once the first {@code count} pending batches are in the table. */
  CommitterState afterCommitting(int count) {
    return count == 0
        ? this
        : new CommitterState(
            sinkId, tableUuid, pending.get(count - 1).id(), pending.subList(count, pending.size()));
  }

  private static void write(DataOutput out, CommitterState state) throws IOException {
    out.writeUTF(state.sinkId);
    out.writeUTF(state.tableUuid);
    Serializers.writeNullable(out, state.lastCommitted, BatchId::write);
    Serializers.writeList(out, state.pending, PendingBatch::write);
  }

  private static CommitterState read(DataInput in) throws IOException {
    return new CommitterState(
        in.readUTF(),
        in.readUTF(),
        Serializers.readNullable(in, BatchId::read),
        Serializers.readList(in, PendingBatch::read));
  }
}
