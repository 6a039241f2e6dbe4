package dev.firn.internal.sink.commit;

import dev.firn.internal.flink.Serializers;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.manifest.DataFileCodec;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The files that one writer finished in one flush.
 *
 * @param flushId rises from each flush of a writer to its next
 * @param counters are summed over the results in a snapshot, and appear in its summary
 */
public record WriteResult(
    String tableUuid,
    int schemaId,
    int specId,
    long flushId,
    List<DataFile> dataFiles,
    Map<String, Long> counters) {
  public static final SimpleVersionedSerializer<WriteResult> SERIALIZER =
      Serializers.versionOne("a writer's result", WriteResult::write, WriteResult::read);

  public WriteResult {
    dataFiles = List.copyOf(dataFiles);
    counters = Collections.unmodifiableMap(new TreeMap<>(counters));
  }

  static void write(DataOutput out, WriteResult result) throws IOException {
    out.writeUTF(result.tableUuid);
    out.writeInt(result.schemaId);
    out.writeInt(result.specId);
    out.writeLong(result.flushId);
    Serializers.writeList(out, result.dataFiles, DataFileCodec::write);
    out.writeInt(result.counters.size());
    for (Map.Entry<String, Long> counter : result.counters.entrySet()) {
      out.writeUTF(counter.getKey());
      out.writeLong(counter.getValue());
    }
  }

  static WriteResult read(DataInput in) throws IOException {
    return new WriteResult(
        in.readUTF(),
        in.readInt(),
        in.readInt(),
        in.readLong(),
        Serializers.readList(in, DataFileCodec::read),
        readCounters(in));
  }

  private static Map<String, Long> readCounters(DataInput in) throws IOException {
    Map<String, Long> counters = new HashMap<>();
    for (int i = in.readInt(); i > 0; i--) {
      counters.put(in.readUTF(), in.readLong());
    }
    return counters;
  }
}
