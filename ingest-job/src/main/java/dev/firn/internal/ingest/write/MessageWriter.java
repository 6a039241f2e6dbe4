package dev.firn.internal.ingest.write;

import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.ingest.decode.Fault;
import dev.firn.internal.ingest.decode.Reasons;
import dev.firn.internal.ingest.ledger.Counts;
import dev.firn.internal.ingest.ledger.Entry;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.sink.commit.EventTimes;
import dev.firn.internal.sink.commit.WriteResult;
import dev.firn.internal.sink.plan.WatermarkRule;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes each message a row of the main table, a row of the quarantine, or a tombstone. Those that
 * do not fit at once are held back, so that one change of schema serves many, and rests on many.
 */
final class MessageWriter implements Closeable {
  private static final long MAX_HELD_BYTES = 16 << 20;
  private static final double QUARANTINE_SHARE = 0.1;

  private final IngestPlan plan;
  private final int subtask;
  private final WriteResources resources;
  private final Table table;
  private final Evolver evolver;
  private final Cursors cursors;
  private final @Nullable QuarantineFiles quarantineFiles;
  private final List<Message> held = new ArrayList<>();
  private final List<WriteResult> results = new ArrayList<>();
  private RowFiles rows;
  private long heldBytes;
  private long read;
  private long tombstones;
  private long watermark = WatermarkRule.NONE;
  private long checkpointId;

  MessageWriter(
      IngestPlan plan,
      int subtask,
      WriteResources resources,
      Cursors cursors,
      long lastCheckpointId)
      throws IOException {
    this.plan = plan;
    this.subtask = subtask;
    this.cursors = cursors;
    checkpointId = lastCheckpointId + 1;
    Quarantine quarantine = plan.tables().quarantine();
    this.resources =
        quarantine == null
            ? resources
            : resources.share(1 - QUARANTINE_SHARE, 1 - QUARANTINE_SHARE);
    table = plan.tables().open();
    evolver = new Evolver(plan, table);
    rows = open(table.metadata());
    quarantineFiles =
        quarantine == null
            ? null
            : new QuarantineFiles(
                quarantine,
                plan.tables().address().toString(),
                names(quarantine.uuid()),
                resources.share(QUARANTINE_SHARE, QUARANTINE_SHARE));
  }

  void write(Message message) throws IOException {
    if (!message.isRetried()) {
      cursors.pass(message);
    }
    // A record of an old schema always fits, and would never get the defaults of a new one.
    if (read == 0 && plan.decoding().format().learnsFromRecords()) {
      follow(evolver.refresh());
    }
    read++;
    if (plan.decoding().isTombstone(message)) {
      tombstones++;
    } else if (store(message) != null) {
      held.add(message);
      heldBytes += message.heapBytes();
      if (heldBytes >= MAX_HELD_BYTES) {
        settleHeld();
      }
    }
  }

  void advanceWatermark(long millis) {
    watermark = millis;
    rows.advanceWatermark(millis);
  }

  /** Finishes every file, and accounts for every message so far by the rows that the files have. */
  List<Report> flush(long nextCheckpointId) throws IOException {
    settleHeld();
    evolver.saveProperties();
    results.addAll(rows.flush(subtask));
    List<DataFile> quarantined = quarantineFiles == null ? List.of() : quarantineFiles.flush();
    List<DataFile> written =
        results.stream().flatMap(result -> result.files().dataFiles().stream()).toList();
    Entry entry =
        new Entry(
            cursors.takeSpans(),
            new Counts(read, records(written), records(quarantined), tombstones),
            quarantined);
    if (results.isEmpty() && !entry.spans().isEmpty()) {
      results.add(rows.result(subtask, WrittenFiles.EMPTY, EventTimes.NONE));
    }
    List<Report> reports =
        IntStream.range(0, results.size())
            .mapToObj(i -> new Report(results.get(i), i == 0 ? entry : Entry.NONE))
            .toList();
    results.clear();
    read = 0;
    tombstones = 0;
    checkpointId = nextCheckpointId;
    return reports;
  }

  @Override
  public void close() throws IOException {
    try (quarantineFiles) {
      rows.close();
    }
  }

  private @Nullable Fault store(Message message) throws IOException {
    Fault fault = rows.add(message);
    if (fault == null && !message.isRetried()) {
      cursors.noteTime(message.log(), rows.lastEventTime());
    }
    return fault;
  }

  private void settleHeld() throws IOException {
    if (held.isEmpty()) {
      return;
    }
    TableMetadata current = evolver.fit(held);
    follow(current);
    Reasons reasons = Reasons.of(plan.tables().address(), current, plan.decoding().hints());
    for (Message message : held) {
      Fault fault = store(message);
      if (fault != null) {
        setAside(message, evolver.explain(message, fault), reasons);
      }
    }
    held.clear();
    heldBytes = 0;
  }

  private void follow(TableMetadata current) throws IOException {
    if (!rows.isFor(current)) {
      results.addAll(rows.flush(subtask));
      RowFiles earlier = rows;
      rows = open(current);
      earlier.close();
    }
  }

  private void setAside(Message message, Fault fault, Reasons reasons) throws IOException {
    String reason = reasons.explain(fault);
    if (quarantineFiles == null) {
      throw Refusal.of(message, reason);
    }
    quarantineFiles.add(
        message,
        fault.remedy() == null || message.isCut()
            ? reason
            : reason + ". Then load the record with --retry");
  }

  /** A column that has been retyped while the job runs need no longer be as it was declared. */
  private RowFiles open(TableMetadata current) {
    plan.decoding().checkMetadata(current.schema().struct(), plan.evolves());
    RowFiles files =
        new RowFiles(
            plan.sinkFor(current),
            plan.decoding(),
            table.storage(),
            names(current.uuid()),
            resources);
    files.advanceWatermark(watermark);
    return files;
  }

  private Supplier<String> names(String tableUuid) {
    return () -> DataFileNames.next(tableUuid, plan.sink().ownerId(), checkpointId);
  }

  private static long records(List<DataFile> files) {
    return files.stream().mapToLong(DataFile::recordCount).sum();
  }
}
