package dev.firn.internal.ingest.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.data.upsert.FlushedFiles;
import dev.firn.internal.data.upsert.MirrorState;
import dev.firn.internal.data.upsert.UpsertResolver;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.SchemaCandidate;
import dev.firn.internal.ingest.job.Decodings;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.sink.commit.WriteResult;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.sink.write.TableWriters;
import dev.firn.internal.sink.write.WriterSubtask;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.schema.StructType;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;

/**
 * One table under the job's decoder, writer and resolver, without Flink. Apache Iceberg reads it.
 */
final class ChangedTable implements AutoCloseable, Decoder.Outcomes {
  private record Commit(long snapshotId, List<Message> messages) {}

  final Path path;

  /** Why each bad record so far is one. */
  final List<String> reasons = new ArrayList<>();

  /** Those of a new table. */
  final Map<String, String> properties = new HashMap<>();

  private final TableAddress address;
  private final String[] flags;
  private final WriteResources resources;
  private final Map<Integer, Long> offsets = new HashMap<>();
  private final List<Message> pending = new ArrayList<>();
  private final List<Commit> commits = new ArrayList<>();
  private Decoding decoding;
  private TableDecoder decoder;
  private UpsertResolver resolver;

  ChangedTable(Path path, String... flags) {
    this.path = path;
    this.flags = flags;
    address = TableAddress.of(path.toString());
    resources = new WriteResources(() -> 16 << 20, path.getParent(), 0);
    decoding = Decodings.of(flags).forTable();
  }

  /** Single quotes stand for double ones. Each header is a name, or a name, = and a value. */
  ChangedTable send(int partition, String key, String value, String... headers) {
    return send(partition, json(key), json(value), headers);
  }

  ChangedTable send(int partition, byte[] key, byte[] value, String... headers) {
    List<Header> all = new ArrayList<>();
    for (String header : headers) {
      all.add(new RecordHeader(header.split("=", -1)[0], header.getBytes(UTF_8)));
    }
    long offset = offsets.merge(partition, 1L, Long::sum) - 1;
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>(
            "t",
            partition,
            offset,
            7_000,
            TimestampType.CREATE_TIME,
            0,
            0,
            key,
            value,
            new RecordHeaders(all),
            Optional.empty());
    return send(Message.of(new Log(record.topic(), record.partition()), record));
  }

  /** Removes the last message, as if it had gone to the quarantine. */
  Message takeBack() {
    return pending.remove(pending.size() - 1);
  }

  ChangedTable send(Message message) {
    if (!decoding.isTombstone(message)) {
      pending.add(message);
    }
    return this;
  }

  /** Commits what has been sent, and first creates the table if that tells its columns. */
  ChangedTable commit() throws IOException {
    if (decoder != null || start()) {
      decode();
      publish(decoder.flush(Map.of()).stream().map(report -> report.files().result()).toList());
      commits.add(new Commit(head(), List.copyOf(pending)));
    }
    pending.clear();
    return this;
  }

  /** Changes the columns for what has been sent, and restarts before its rows are committed. */
  ChangedTable crash() throws IOException {
    decode();
    pending.clear();
    return restart();
  }

  /** Forgets all but what the table has. */
  ChangedTable restart() throws IOException {
    close();
    decoding = Decodings.of(flags).forTable();
    return this;
  }

  /** Rolls back to an earlier commit, counted from 1, and sends the later messages again. */
  ChangedTable replayAfter(int commit) throws IOException {
    rollBackTo(commit, true);
    List<Commit> removed = commits.subList(commit, commits.size());
    pending.addAll(0, removed.stream().flatMap(one -> one.messages().stream()).toList());
    removed.clear();
    return this;
  }

  /** Rolls back, and does to the mirror's state what the job does when that is accepted. */
  ChangedTable rollBackTo(int commit, boolean replays) throws IOException {
    ApacheIceberg.load(path).manageSnapshots().rollbackTo(snapshotOf(commit)).commit();
    CommitLoop.commit(
        address.find().orElseThrow(),
        attempt -> {
          if (replays) {
            MirrorState.acceptReplay(attempt);
          } else {
            MirrorState.acceptSkip(attempt, List.of());
          }
        });
    return restart();
  }

  long snapshotOf(int commit) {
    return commits.get(commit - 1).snapshotId();
  }

  /** The next offsets are 0 again, as in a topic that has been created anew. */
  ChangedTable recreateTopic() throws IOException {
    offsets.clear();
    return restart();
  }

  /** Without nulls, and without the columns that order the changes. */
  List<Map<String, Object>> rows() {
    List<Map<String, Object>> rows = ApacheIceberg.records(path);
    rows.forEach(row -> row.keySet().removeIf(name -> name.startsWith("_source_")));
    return rows;
  }

  List<String> texts() {
    return rows().stream().map(Object::toString).sorted().toList();
  }

  List<String> columns() {
    return ApacheIceberg.load(path).schema().columns().stream()
        .filter(column -> !column.name().startsWith("_source_"))
        .map(column -> column.name() + " " + column.type())
        .toList();
  }

  @Override
  public void written(Message message, long eventTime) {}

  @Override
  public void passedOver(Message message) {}

  @Override
  public void held(Message message) {}

  @Override
  public void bad(Message message, TableAddress table, String reason, String wayBack) {
    reasons.add(reason);
  }

  @Override
  public void close() throws IOException {
    if (decoder != null) {
      decoder.close();
      resolver.close();
    }
    decoder = null;
  }

  private void decode() throws IOException {
    for (Message message : pending) {
      decoder.write(message);
    }
    decoder.settleHeld();
  }

  private long head() throws IOException {
    return address
        .find()
        .orElseThrow()
        .metadata()
        .history()
        .head("main")
        .orElseThrow()
        .snapshotId();
  }

  private boolean start() throws IOException {
    TableDefinition definition = new TableDefinition(null, null, properties);
    if (address.find().isEmpty()) {
      SchemaCandidate candidate = decoding.changes().propose(decoding, null, pending);
      if (candidate.columns().fields().isEmpty()) {
        candidate.faults().values().forEach(fault -> reasons.add(fault.cause()));
        return false;
      }
      definition.declare(decoding, candidate.numbered(StructType.of(), 0), pending).create(address);
    }
    Table table = address.find().orElseThrow();
    definition.check(table, decoding, true);
    SinkPlan sink =
        new SinkOptions(Map.of()).plan(address, table.metadata(), table.metadata().schema());
    IngestTables tables =
        new IngestTables("job", address, sink.tableUuid(), sink.commit().retryPolicy(), null);
    RowOutput output =
        new RowOutput.Local(
            new TableWriters(new WriterSubtask(sink.ownerId(), 0, 0), resources), table.storage());
    decoder =
        new TableDecoder(
            new IngestPlan(tables, sink, Map.of(), decoding, true, null), table, output, this);
    resolver = new UpsertResolver("main", resources);
    return true;
  }

  void publish(List<WriteResult> results) throws IOException {
    Table table = address.find().orElseThrow();
    List<FlushedFiles> flushes =
        results.stream()
            .map(result -> new FlushedFiles(result.schemaId(), result.files()))
            .toList();
    TableMetadata after =
        CommitLoop.commit(
            table,
            attempt -> {
              results.forEach(result -> attempt.add(new Update.SetProperties(result.properties())));
              resolver.publish(attempt, table.storage(), flushes, Map.of());
            });
    resolver.committed(table.storage(), after);
  }

  private static byte[] json(String text) {
    return text == null ? null : text.replace('\'', '"').getBytes(UTF_8);
  }
}
