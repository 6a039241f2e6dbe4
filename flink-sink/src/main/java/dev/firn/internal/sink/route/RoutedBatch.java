package dev.firn.internal.sink.route;

import dev.firn.internal.data.vector.LittleEndian;
import dev.firn.internal.sink.input.TimedRows;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.flink.runtime.io.network.api.writer.SubtaskStateMapper;
import org.apache.flink.runtime.plugable.SerializationDelegate;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Rows on their way to one writer: its index, then their column vectors. That is far cheaper than
 * serializing each record. No checkpoint holds one, so this form can change freely.
 */
public final class RoutedBatch {
  private RoutedBatch() {}

  public static void unpack(byte[] bytes, TimedRows into) {
    into.all()
        .appendFrom(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(Integer.BYTES));
  }

  static byte[] pack(int writer, TimedRows rows) {
    ByteBuffer bytes =
        ByteBuffer.allocate(Integer.BYTES + rows.all().serializedBytes())
            .order(ByteOrder.LITTLE_ENDIAN);
    rows.all().writeTo(bytes.putInt(writer));
    return bytes.array();
  }

  /**
   * Sends each batch to the writer that it names. Unlike {@code keyBy} this needs no state backend
   * and no sort in batch mode, and unlike {@code partitionCustom} it lets the rest of the job take
   * unaligned checkpoints.
   */
  static final class Delivery extends StreamPartitioner<byte[]> {
    private static final long serialVersionUID = 1L;

    Delivery() {
      // A batch in a checkpoint would be unreadable once the schema or the writers had changed.
      disableUnalignedCheckpoints();
    }

    @Override
    public int selectChannel(SerializationDelegate<StreamRecord<byte[]>> record) {
      return LittleEndian.getInt(record.getInstance().getValue(), 0);
    }

    @Override
    public StreamPartitioner<byte[]> copy() {
      return new Delivery();
    }

    @Override
    public SubtaskStateMapper getDownstreamSubtaskStateMapper() {
      return SubtaskStateMapper.ROUND_ROBIN;
    }

    @Override
    public boolean isPointwise() {
      return false;
    }

    @Override
    public String toString() {
      return "BY PARTITION";
    }
  }
}
