package dev.firn.internal.ingest.debezium;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.upsert.ChangeKind;
import dev.firn.internal.data.upsert.ResentRows;
import dev.firn.internal.data.upsert.Truncation;
import dev.firn.internal.ingest.debezium.ColumnMappings.ColumnMapping;
import dev.firn.internal.ingest.decode.Changes;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Format;
import dev.firn.internal.ingest.decode.Metadata;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.message.BadRecord;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.ingest.message.Replayed;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.sink.input.RowBatcher;
import dev.firn.internal.table.schema.Schema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Makes events the changes of one table, in one subtask. */
final class TableMirror {
  private final EnvelopeParser parser;
  private final PartitionStates partitions = new PartitionStates();
  private final ColumnMappings mappings = new ColumnMappings();
  private final PendingRow pending = new PendingRow();
  private final List<List<Long>> earlyTruncations;
  private final @Nullable NewSnapshot newSnapshot;
  private @Nullable Schema schema;

  /** The early truncations are applied along with the next message, which tells the columns. */
  TableMirror(
      EnvelopeParser parser, List<List<Long>> earlyTruncations, @Nullable NewSnapshot newSnapshot) {
    this.parser = parser;
    this.earlyTruncations = earlyTruncations;
    this.newSnapshot = newSnapshot;
  }

  MirrorSchema schema() {
    return new MirrorSchema(parser, partitions, mappings);
  }

  Format.Appender appender(CheckedColumn table, Times times, boolean keepsDeleted) {
    return pending.appender(table, times, keepsDeleted);
  }

  void recall(Map<String, String> properties) {
    partitions.recall(properties);
    mappings.recall(properties);
  }

  @SuppressWarnings("ReferenceEquality")
  Changes.Stored store(
      Decoding decoding, Message message, Schema table, RowBatcher<Message> stage) {
    if (table != schema) {
      schema = table;
      mappings.forget();
      for (List<Long> early : earlyTruncations) {
        partitions.truncateOnce(
            "early-" + early.get(0),
            truncation(table, early.get(0), early.get(1), early.get(2), null));
      }
      earlyTruncations.clear();
    }
    boolean hasKey = !table.identifierFieldIds().isEmpty();
    Envelope event = parser.of(message).checked();
    SourcePosition source = SourcePosition.of(event);
    PartitionState before = partitions.before(message, event);
    PartitionState state = partitions.after(before, message, event, source, !hasKey);
    Failovers failovers = partitions.failovers().after(before, event, source);
    if (!failovers.equals(partitions.failovers()) && !mappings.isFitted(message)) {
      throw new FirnException("It shows a failover that the table has not recorded");
    }
    Changes.Stored stored = Changes.Stored.NO_ROW;
    if (!state.mustDrop(event, source)) {
      if (event.op == 't') {
        partitions.truncate(
            message.log(),
            truncation(table, state.position(), state.step(), source.timeMillis(), null));
      } else {
        long columnPosition = failovers.columnPosition(state, event, source);
        prepareRow(decoding, message, event, source, columnPosition, table);
        if (event.op != 'd') {
          state = state.withColumnsAt(columnPosition);
        }
        pending.sentMillis = state.sentMillis();
        boolean isFull =
            hasKey
                ? addChange(message, event, source, state, stage)
                : addRow(message, event, source, state, stage);
        stored = isFull ? Changes.Stored.FILLED : Changes.Stored.ROW;
        if (event.op == 'r'
            && !message.isRetried()
            && !state.snapshot().equals(before.snapshot())
            && !event.isIncremental()) {
          endOfReplacedRows(message, event, source, before, state, hasKey)
              .map(end -> replacement(table, end, event, source))
              .ifPresent(replaced -> partitions.truncate(message.log(), replaced));
        }
      }
    }

    partitions.pass(message, state);
    return stored;
  }

  /** The position, the step and the time of a truncation, or empty for any other message. */
  Optional<List<Long>> earlyTruncation(Message message) {
    try {
      Envelope event = parser.of(message).checked();
      if (event.op != 't') {
        return Optional.empty();
      }
      SourcePosition source = SourcePosition.of(event);
      PartitionState first = partitions.after(PartitionState.START, message, event, source, false);
      return Optional.of(List.of(first.position(), first.step(), source.timeMillis()));
    } catch (FirnException e) {
      // It is refused with this cause when its table is to be created.
      return Optional.empty();
    }
  }

  Map<String, String> takeProperties() {
    mappings.setFitted(List.of());
    Schema table = schema;
    if (table == null) {
      return Map.of();
    }
    mappings
        .history()
        .cleared()
        .forEach(
            (id, before) ->
                partitions.truncateOnce(
                    "column-" + id, truncation(table, before, 0, 0, Integer.valueOf(id))));
    Map<String, String> properties = partitions.takeProperties();
    if (!properties.isEmpty() && table.identifierFieldIds().isEmpty()) {
      properties.put(
          ResentRows.PROPERTY,
          Stream.concat(
                  MirrorColumns.OWN.stream(), Stream.of(Metadata.values()).map(Metadata::column))
              .flatMap(name -> table.struct().field(name).stream())
              .map(field -> String.valueOf(field.id()))
              .collect(Collectors.joining(",")));
    }
    return properties;
  }

  /** For the first row that a partition has of a snapshot: below what the table's rows must go. */
  private Optional<List<Long>> endOfReplacedRows(
      Message message,
      Envelope event,
      SourcePosition source,
      PartitionState before,
      PartitionState state,
      boolean hasKey) {
    if (!hasKey) {
      return source.hasLogPosition()
          ? partitions.endOfReplacedRows(before, state, event)
          : Optional.empty();
    }
    if (newSnapshot == NewSnapshot.MERGE
        || !partitions.mayHaveMissedDeletes(before, state.snapshot())
        || source.isAfterPostgresCommit()) {
      return Optional.empty();
    }
    // Any snapshot may have a filter, or be of one shard, so only the user can allow a removal.
    if (newSnapshot != NewSnapshot.REPLACE || !source.hasLogPosition()) {
      throw new Refusal(
          "Refusing to mirror "
              + message.log().at(message.offset())
              + ": it starts a new snapshot, and Debezium does not say whether it covers the whole table. If it is, rows that it lacks have been deleted meanwhile, so "
              + (source.hasLogPosition()
                  ? "set --new-snapshot replace"
                  : "mirror it into a new table")
              + ". If it has a filter, or the connector has missed no change, set --new-snapshot merge");
    }
    return Optional.of(partitions.startOf(state));
  }

  /** Makes the event's row the pending one, or for a delete its key. */
  private void prepareRow(
      Decoding decoding,
      Message message,
      Envelope event,
      SourcePosition source,
      long position,
      Schema table) {
    EncodedRow key = parser.keyOf(message);
    if (event.op != 'd') {
      pending.row = requireNonNull(event.after);
      pending.mapping =
          mappings.ofRow(
              decoding, message, pending.row.type(), position, source.isPostgres(), table);
    }
    if (key == null && table.identifierFieldIds().isEmpty()) {
      if (event.op == 'u' || event.op == 'd') {
        throw new BadRecord(
            "It "
                + (event.op == 'u' ? "updates" : "deletes")
                + " a row of a table without a key, which is only appended to",
            "Give the source's table a primary key, or name columns in the connector's message.key.columns, and mirror it anew");
      }
    } else {
      ColumnMapping keyMapping = mappings.ofKey(message.log(), key, position, table);
      if (event.op == 'd') {
        pending.row = key;
        pending.mapping = keyMapping;
      }
    }

    pending.deletedAtMillis = event.op == 'd' ? source.timeMillis() : -1;
  }

  private boolean addRow(
      Message message,
      Envelope event,
      SourcePosition source,
      PartitionState state,
      RowBatcher<Message> stage) {
    pending.position = state.position();
    pending.step = Deliveries.of(message, event, source, state);
    return stage.add(message, null);
  }

  private boolean addChange(
      Message message,
      Envelope event,
      SourcePosition source,
      PartitionState state,
      RowBatcher<Message> stage) {
    pending.position = state.position();
    pending.step = state.step();
    Replayed replayed = message.replayed();
    Message last = replayed == null ? null : replayed.orderedAs();
    boolean pairs = replayed == null || replayed.pairsMoves();
    if (last != null) {
      List<Long> place = partitions.inPlaceOf(last, parser.of(last), state, pairs);
      pending.position = place.get(0);
      pending.step = place.get(1);
    }

    boolean isMove = pairs && isMove(message, event, source, false);
    if (event.op == 'd') {
      return stage.addChange(message, isMove ? ChangeKind.MOVE_OUT : ChangeKind.DELETE);
    }
    boolean isFull = stage.addChange(message, isMove ? ChangeKind.MOVE_IN : ChangeKind.UPSERT);
    if (!pending.unchanged.isEmpty()) {
      isMove = pairs && isMove(message, event, source, true);
      stage.leaveUnchanged(isMove ? ChangeKind.MOVE_IN : ChangeKind.UPSERT, pending.unchanged);
    }
    return isFull;
  }

  /** Whether it is half of a changed key. Only PostgreSQL leaves values out of the new row. */
  static boolean isMove(
      Message message, Envelope event, SourcePosition source, boolean hasPlaceholder) {
    if (!source.isPostgres() || (event.op != 'd' && event.op != 'c')) {
      return false;
    }
    boolean hasContext = false;
    for (Header header : message.headers()) {
      if (header.key().equals(event.op == 'd' ? "__debezium.newkey" : "__debezium.oldkey")) {
        return true;
      }
      hasContext |= hasPlaceholder && header.key().startsWith("__debezium.context.");
    }
    // An insert has all its values, so this is half a changed key even if its headers are lost.
    return hasPlaceholder && !hasContext;
  }

  /** Only PostgreSQL gives a change that is committed after a snapshot a position before it. */
  private static Truncation replacement(
      Schema table, List<Long> end, Envelope row, SourcePosition source) {
    Truncation all = truncation(table, end.get(0), end.get(1), row.sentMillis, null);
    return source.isPostgres() ? all.keepingChangesSentLater(idOf(table, MirrorColumns.SENT)) : all;
  }

  private static Truncation truncation(
      Schema table, long position, long step, long timeMillis, @Nullable Integer clearedId) {
    return new Truncation(
        List.of(idOf(table, MirrorColumns.POSITION), idOf(table, MirrorColumns.STEP)),
        List.of(position, step),
        timeMillis,
        clearedId,
        null);
  }

  private static int idOf(Schema table, String name) {
    return table
        .struct()
        .field(name)
        .orElseThrow(() -> new FirnException("The table lacks the column '" + name + "'"))
        .id();
  }
}
