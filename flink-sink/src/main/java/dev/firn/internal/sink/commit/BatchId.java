package dev.firn.internal.sink.commit;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * Names the files of one checkpoint. Checkpoint ids repeat when a savepoint is restored twice, so
 * the name includes the run of the committer that took the checkpoint.
 */
record BatchId(String runId, long checkpointId) {
  /** Stands in for the checkpoint of a job that takes none. */
  static final long END_OF_INPUT = Long.MAX_VALUE;

  static void write(DataOutput out, BatchId id) throws IOException {
    out.writeUTF(id.runId);
    out.writeLong(id.checkpointId);
  }

  static BatchId read(DataInput in) throws IOException {
    return new BatchId(in.readUTF(), in.readLong());
  }
}
