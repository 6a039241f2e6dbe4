package dev.firn.internal.ingest.debezium;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.flink.options.KnownProperties;
import dev.firn.internal.ingest.decode.Changes;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Fields;
import dev.firn.internal.ingest.decode.Format;
import dev.firn.internal.ingest.decode.KeyChange;
import dev.firn.internal.ingest.decode.SchemaCandidate;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.decode.Upserts;
import dev.firn.internal.ingest.infer.InferredType;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.registry.Registry;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.sink.input.RowBatcher;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Schema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Debezium's change events, which make a table equal to its source. */
public final class DebeziumFormat implements Format, Changes, KeyChange.Reader {
  private static final long serialVersionUID = 1L;
  private static final List<EnvelopeField> NAMING =
      List.of(
          EnvelopeField.TABLE,
          EnvelopeField.SCHEMA,
          EnvelopeField.DB,
          EnvelopeField.NAME,
          EnvelopeField.CONNECTOR);

  private final EnvelopeParser parser;
  private final Times times;
  private final boolean keepsDeleted;
  private final @Nullable NewSnapshot newSnapshot;

  /** They travel with a replay's job, whose readers do not look at the ledger. */
  private final List<List<Long>> earlyTruncations = new ArrayList<>();

  private transient @Nullable TableMirror mirror;

  /** The events are Avro if there is a registry, and otherwise JSON. */
  public DebeziumFormat(
      @Nullable Registry registry,
      Times times,
      boolean keepsDeleted,
      @Nullable NewSnapshot newSnapshot) {
    this(
        registry == null ? new JsonEnvelopeParser() : new AvroEnvelopeParser(registry),
        times,
        keepsDeleted,
        newSnapshot);
  }

  private DebeziumFormat(
      EnvelopeParser parser, Times times, boolean keepsDeleted, @Nullable NewSnapshot newSnapshot) {
    this.parser = parser;
    this.times = times;
    this.keepsDeleted = keepsDeleted;
    this.newSnapshot = newSnapshot;
  }

  @Override
  public Format forTable() {
    return new DebeziumFormat(parser, times, keepsDeleted, newSnapshot);
  }

  @Override
  public Appender appender(CheckedColumn row) {
    return mirror().appender(row, times, keepsDeleted);
  }

  @Override
  public InferredType shape(Message message, InferredType table) {
    throw new IllegalStateException("The columns for change events are proposed, not inferred");
  }

  @Override
  public boolean learnsFromRecords() {
    return true;
  }

  @Override
  public void recall(Map<String, String> tableProperties) {
    mirror().recall(tableProperties);
  }

  /**
   * A row's own values cannot name its table, since a delete lacks them and an update may change
   * them.
   */
  @Override
  public Optional<Fields> fields(List<List<String>> paths) {
    List<EnvelopeField> parts = paths.stream().map(DebeziumFormat::naming).toList();
    return Optional.of(
        (message, into) -> {
          Envelope event = parser.of(message);
          for (int i = 0; i < parts.size(); i++) {
            into[i] = event.string(parts.get(i));
          }
        });
  }

  /** A tombstone follows a delete, which has said all. */
  @Override
  public boolean isBlank(Message message) {
    try {
      return requireNonNull(message.value()).length == 0 || parser.of(message).isForNoTable();
    } catch (FirnException e) {
      // It is refused with this cause when it is stored.
      return false;
    }
  }

  @Override
  public boolean needsNoTable(Decoding decoding, Message message) {
    return parser.of(message).op == 't';
  }

  @Override
  public Optional<KeyChange> changeOf(Message message) {
    Envelope event = parser.of(message);
    EncodedRow key = event.op == 't' ? null : parser.keyOf(message);
    if (key == null) {
      return Optional.empty();
    }
    SourcePosition source = SourcePosition.of(event);
    // A transaction that began before a snapshot has a lower position, and is newer all the same.
    boolean hasSequence = source.isExact() && source.isOrdered() && event.op != 'r';
    try {
      boolean isComplete = event.after == null || !event.after.hasPlaceholder();
      return Optional.of(
          new KeyChange(
              key.encodedValues(),
              event.op == 'd',
              isComplete,
              hasSequence
                  ? Bytes.wrap(ByteBuffer.allocate(Long.BYTES).putLong(source.point()).array())
                  : null,
              source.timeMillis(),
              TableMirror.isMove(message, event, source, !isComplete) ? source.point() : null));
    } catch (IndexOutOfBoundsException e) {
      throw Cursor.endsEarly(e);
    }
  }

  @Override
  public Optional<List<Long>> earlyTruncation(Message message) {
    return mirror().earlyTruncation(message);
  }

  @Override
  public void recallEarlyTruncation(List<Long> truncation) {
    earlyTruncations.add(truncation);
  }

  @Override
  public boolean isOrdered() {
    return true;
  }

  @Override
  public Stored store(Decoding decoding, Message message, Schema table, RowBatcher<Message> stage) {
    return mirror().store(decoding, message, table, stage);
  }

  @Override
  public SchemaCandidate propose(
      Decoding decoding, @Nullable TableMetadata table, List<Message> messages) {
    return mirror().schema().propose(decoding, table, messages, keepsDeleted);
  }

  @Override
  public List<String> primaryKey(List<Message> sample) {
    return mirror().schema().primaryKey(sample);
  }

  @Override
  public Map<String, String> tableProperties(boolean hasKey) {
    Map<String, String> properties = new HashMap<>();
    // The committer rules files out by these, however many columns come before them.
    MirrorColumns.OWN.forEach(
        name -> properties.put(KnownProperties.COLUMN_METRICS + name, "full"));
    if (hasKey) {
      properties.put(
          TableProperties.SEQUENCE_FIELD.key(), MirrorColumns.POSITION + "," + MirrorColumns.STEP);
      properties.put(TableProperties.UNCHANGED_VALUES.key(), "true");
      if (keepsDeleted) {
        properties.put(TableProperties.SOFT_DELETE_COLUMN.key(), Upserts.DELETED_AT);
      }
    }
    return properties;
  }

  @Override
  public Map<String, String> takeProgress() {
    return mirror().takeProperties();
  }

  private static EnvelopeField naming(List<String> path) {
    return NAMING.stream()
        .filter(part -> String.join(".", path).equalsIgnoreCase("source." + part.fieldName()))
        .findFirst()
        .orElseThrow(
            () ->
                new FirnException(
                    "With --debezium, --table takes {source.table}, {source.schema}, {source.db}, {source.name}, {source.connector} and {kafka_topic}, not {"
                        + String.join(".", path)
                        + "}"));
  }

  private TableMirror mirror() {
    if (mirror == null) {
      mirror = new TableMirror(parser, earlyTruncations, newSnapshot);
    }
    return mirror;
  }
}
