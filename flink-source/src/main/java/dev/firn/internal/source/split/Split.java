package dev.firn.internal.source.split;

import dev.firn.internal.flink.state.Serializers;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A unit of work for a reader. */
public sealed interface Split extends SourceSplit permits FileSplit, ChangeSplit {
  SimpleVersionedSerializer<Split> SERIALIZER =
      Serializers.versioned("a split", 2, Split::write, Split::read);

  /** A snapshot that has its rows. */
  long snapshotId();

  Progress progress();

  String resetId();

  /** What is left of it from this row on. */
  Split from(long row);

  long bytes();

  /** An estimate. */
  long rows();

  /** The number of files that it describes, to which its size in a checkpoint is proportional. */
  int weight();

  static void write(DataOutput out, Split split) throws IOException {
    out.writeBoolean(split instanceof FileSplit);
    if (split instanceof FileSplit file) {
      FileSplit.write(out, file);
    } else {
      ChangeSplit.write(out, (ChangeSplit) split);
    }
  }

  static Split read(DataInput in) throws IOException {
    return in.readBoolean() ? FileSplit.read(in) : ChangeSplit.read(in);
  }
}
