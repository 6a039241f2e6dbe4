package dev.firn.internal.source;

import dev.firn.internal.flink.Serializers;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.manifest.DataFileCodec;
import dev.firn.internal.partition.PartitionSpec;
import dev.firn.internal.partition.PartitionSpecJson;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * One data file to read.
 *
 * @param position the number of its rows that have been emitted
 */
public record FileSplit(DataFile file, PartitionSpec spec, long position) implements SourceSplit {
  static final SimpleVersionedSerializer<FileSplit> SERIALIZER =
      Serializers.versionOne("a split", FileSplit::write, FileSplit::read);

  @Override
  public String splitId() {
    return file.location();
  }

  static void write(DataOutput out, FileSplit split) throws IOException {
    DataFileCodec.write(out, split.file);
    out.writeUTF(PartitionSpecJson.format(split.spec));
    out.writeLong(split.position);
  }

  static FileSplit read(DataInput in) throws IOException {
    return new FileSplit(
        DataFileCodec.read(in), PartitionSpecJson.parse(in.readUTF()), in.readLong());
  }
}
