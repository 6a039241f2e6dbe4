package dev.firn.internal.source.split;

import dev.firn.internal.flink.state.Serializers;
import dev.firn.internal.table.progress.ReadStart;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * How far a read has got for as long as some split is unfinished.
 *
 * @param ordinal rises from each snapshot that is planned to the next
 * @param resume where a read without state would have to go on
 * @param watermark the highest that makes none of the split's rows late
 */
public record Progress(long ordinal, ReadStart resume, long watermark) implements Serializable {
  public Progress min(@Nullable Progress other) {
    if (other == null) {
      return this;
    }
    Progress earlier = other.ordinal < ordinal ? other : this;
    return earlier.at(Math.min(watermark, other.watermark));
  }

  public Progress at(long newWatermark) {
    return new Progress(ordinal, resume, newWatermark);
  }

  public static @Nullable Progress leastOf(Collection<Split> splits) {
    return splits.stream().map(Split::progress).reduce(Progress::min).orElse(null);
  }

  public static void write(DataOutput out, Progress progress) throws IOException {
    out.writeLong(progress.ordinal);
    writeStart(out, progress.resume);
    out.writeLong(progress.watermark);
  }

  public static Progress read(DataInput in) throws IOException {
    return new Progress(in.readLong(), readStart(in), in.readLong());
  }

  public static void writeStart(DataOutput out, ReadStart start) throws IOException {
    out.writeUTF(start.kind().name());
    Serializers.writeNullable(out, start.snapshotId(), DataOutput::writeLong);
  }

  public static ReadStart readStart(DataInput in) throws IOException {
    return new ReadStart(
        ReadStart.Kind.valueOf(in.readUTF()), Serializers.readNullable(in, DataInput::readLong));
  }
}
