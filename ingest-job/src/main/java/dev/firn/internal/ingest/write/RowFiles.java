package dev.firn.internal.ingest.write;

import dev.firn.FirnException;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.Partitioner;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Fault;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.sink.commit.EventTimes;
import dev.firn.internal.sink.commit.WriteResult;
import dev.firn.internal.sink.input.RowStage;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.sink.write.EventTimeTally;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes messages to the files of one schema and one partitioning of the main table. */
final class RowFiles implements Closeable {
  private static final int BATCH_ROWS = 1_024;
  private static final int BATCH_BYTES = 1 << 20;

  /** Flink holds a whole record in memory several times over on its way. */
  private static final int FILES_PER_RESULT = 500;

  private final SinkPlan plan;
  private final RowStage<Message> stage;
  private final PartitionedWriter files;
  private EventTimeTally times = new EventTimeTally();
  private boolean isStageFull;

  RowFiles(
      SinkPlan plan,
      Decoding decoding,
      Storage storage,
      Supplier<String> names,
      WriteResources resources) {
    this.plan = plan;
    Partitioner partitioner = new Partitioner(plan.target().spec(), plan.target().schema());
    stage =
        new RowStage<>(
            plan,
            row -> {
              Consumer<Message> decoder = decoding.appender(row);
              StructVector rows = (StructVector) row.vector();
              return message -> {
                decoder.accept(message);
                partitioner.check(rows, rows.size() - 1);
              };
            },
            BATCH_ROWS,
            BATCH_BYTES);
    files = new PartitionedWriter(storage, plan.target(), names, resources);
  }

  boolean isFor(TableMetadata table) {
    return plan.target().schema().equals(table.schema())
        && plan.target().spec().equals(table.spec());
  }

  /** Returns null, or why the message cannot be a row. A failure to write is thrown. */
  @Nullable Fault add(Message message) throws IOException {
    if (isStageFull) {
      writeStaged();
    }
    try {
      isStageFull = stage.add(message, null);
      return null;
    } catch (FirnException e) {
      stage.dropUnfinishedRow();
      return Fault.of(e);
    }
  }

  /** Of the message that has just been added. */
  long lastEventTime() {
    return stage.lastEventTime();
  }

  void advanceWatermark(long watermark) {
    stage.advanceWatermark(watermark);
  }

  /** Finishes every file. */
  List<WriteResult> flush(int subtask) throws IOException {
    writeStaged();
    List<WriteResult> results = new ArrayList<>();
    for (WrittenFiles part : WrittenFiles.merge(files.finish()).cut(FILES_PER_RESULT)) {
      results.add(result(subtask, part, results.isEmpty() ? times.result() : EventTimes.NONE));
    }
    times = new EventTimeTally();
    return results;
  }

  /** Without deletes, the order of flushes does not matter. */
  WriteResult result(int subtask, WrittenFiles part, EventTimes eventTimes) {
    return new WriteResult(
        plan.tableUuid(),
        plan.target().schema().schemaId(),
        plan.target().spec().specId(),
        subtask,
        0,
        part,
        eventTimes,
        Map.of());
  }

  @Override
  public void close() throws IOException {
    files.close();
  }

  private void writeStaged() throws IOException {
    if (!stage.isEmpty()) {
      times.add(stage.batch());
      files.write(stage.batch().rows());
      stage.clear();
    }
    isStageFull = false;
  }
}
