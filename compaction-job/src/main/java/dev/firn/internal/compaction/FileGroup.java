package dev.firn.internal.compaction;

import dev.firn.internal.flink.Serializers;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.manifest.DataFileCodec;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Files of one partition that are rewritten together. A round without work has one empty group, so
 * that the committer still hears of it.
 *
 * @param outputs empty until the group has been rewritten
 * @param refusal why the group cannot be rewritten, which must not hold up the others
 */
record FileGroup(
    long round,
    int groupsInRound,
    List<DataFile> inputs,
    List<DataFile> outputs,
    @Nullable String refusal) {

  static FileGroup of(long round, int groupsInRound, List<DataFile> inputs) {
    return new FileGroup(round, groupsInRound, inputs, List.of(), null);
  }

  FileGroup rewrittenAs(List<DataFile> files) {
    return new FileGroup(round, groupsInRound, inputs, files, null);
  }

  FileGroup refused(String reason) {
    return new FileGroup(round, groupsInRound, List.of(), List.of(), reason);
  }

  byte[] toBytes() throws IOException {
    return Serializers.toBytes(
        this,
        (out, group) -> {
          out.writeLong(group.round);
          out.writeInt(group.groupsInRound);
          Serializers.writeList(out, group.inputs, DataFileCodec::write);
          Serializers.writeList(out, group.outputs, DataFileCodec::write);
          Serializers.writeNullable(out, group.refusal, DataOutput::writeUTF);
        });
  }

  static FileGroup fromBytes(byte[] bytes) throws IOException {
    return Serializers.fromBytes(
        bytes,
        in ->
            new FileGroup(
                in.readLong(),
                in.readInt(),
                Serializers.readList(in, DataFileCodec::read),
                Serializers.readList(in, DataFileCodec::read),
                Serializers.readNullable(in, DataInput::readUTF)));
  }
}
