package dev.firn.internal.table.progress;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.table.json.Json;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * Names the files of one checkpoint. Checkpoint ids repeat when a savepoint is restored twice, so
 * the name includes the run of the committer that took the checkpoint.
 */
public record BatchId(String runId, long checkpointId) {
  /** Stands in for the checkpoint of a job that takes none. */
  public static final long END_OF_INPUT = Long.MAX_VALUE;

  public static void write(DataOutput out, BatchId id) throws IOException {
    out.writeUTF(id.runId);
    out.writeLong(id.checkpointId);
  }

  public static BatchId read(DataInput in) throws IOException {
    return new BatchId(in.readUTF(), in.readLong());
  }

  public static BatchId fromJson(JsonNode node) {
    return new BatchId(Json.text(node, "run-id"), Json.longValue(node, "checkpoint-id"));
  }

  public ObjectNode toJson() {
    return Json.object().put("run-id", runId).put("checkpoint-id", checkpointId);
  }
}
