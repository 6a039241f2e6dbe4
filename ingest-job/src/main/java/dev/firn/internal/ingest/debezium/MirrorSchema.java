package dev.firn.internal.ingest.debezium;

import dev.firn.FirnException;
import dev.firn.internal.ingest.debezium.SchemaInference.SourceRow;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Fault;
import dev.firn.internal.ingest.decode.SchemaCandidate;
import dev.firn.internal.ingest.infer.ByName;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.table.metadata.SortOrder;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.schema.StructType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out the columns and the key of a table for the events that do not fit it yet. */
record MirrorSchema(EnvelopeParser parser, PartitionStates partitions, ColumnMappings mappings) {
  /** Some events' rows in the source's order, and the table's failovers along with theirs. */
  private record Sample(List<SourceRow> rows, Failovers failovers) {}

  /** A new table starts with the oldest columns, and follows the source from there as any does. */
  SchemaCandidate propose(
      Decoding decoding,
      @Nullable TableMetadata table,
      List<Message> messages,
      boolean keepsDeleted) {
    Map<Message, Fault> faults = new HashMap<>();
    Sample sample = read(messages, table == null, partitions.failovers(), faults);
    List<SourceRow> rows = sample.rows();
    MirrorColumns columns =
        table == null
            ? new MirrorColumns(StructType.of(), 0, ColumnHistory.none(), decoding, Set.of(), -1)
            : new MirrorColumns(
                table.schema().struct(),
                table.layout().lastColumnId(),
                mappings.history(),
                decoding,
                neededIds(table),
                partitions.newestColumns());
    if (table == null && rows.isEmpty()) {

      return new SchemaCandidate(StructType.of(), faults);
    }
    if (table != null) {
      columns.followTable(table.layout().schemas());
    }
    SchemaInference inference = new SchemaInference(columns, decoding.limits(), faults);
    inference.follow(table == null ? rows.subList(0, 1) : rows);
    inference.inferSchemaless(rows);
    if (table == null) {
      columns.orderAs(rows.get(0).row().type());
    }
    columns.addOwn(
        keepsDeleted
            && (table == null
                ? !primaryKey(messages).isEmpty()
                : !table.schema().identifierFieldIds().isEmpty()));
    if (table == null) {
      return new SchemaCandidate(columns.columns(), faults);
    }
    mappings.setFitted(messages.stream().filter(message -> !faults.containsKey(message)).toList());
    Map<String, String> properties = new HashMap<>();
    properties.put(ColumnHistory.PROPERTY, columns.history().toProperty());
    if (!sample.failovers().equals(partitions.failovers())) {
      properties.put(Failovers.PROPERTY, sample.failovers().toProperty());
    }
    return new SchemaCandidate(columns.columns(), faults, properties);
  }

  /** That of the oldest change, whose columns a new table gets. */
  List<String> primaryKey(List<Message> sample) {
    for (SourceRow oldest : read(sample, true, Failovers.NONE, new HashMap<>()).rows()) {
      EncodedRow key = parser.keyOf(oldest.message());
      return key == null ? List.of() : key.type().names.stream().map(ByName::unreserved).toList();
    }
    return List.of();
  }

  /** Where deletes are all that a new table has, their keys stand for rows. */
  private Sample read(
      List<Message> messages, boolean isNew, Failovers known, Map<Message, Fault> faults) {
    Failovers failovers = known;
    List<SourceRow> rows = new ArrayList<>();
    List<SourceRow> keys = new ArrayList<>();
    Map<Log, PartitionState> passed = new HashMap<>();
    for (Message message : messages) {
      try {
        Envelope event = parser.of(message).checked();
        SourcePosition source = SourcePosition.of(event);
        PartitionState last = message.isRetried() ? null : passed.get(message.log());
        PartitionState before = last != null ? last : partitions.before(message, event);
        PartitionState after = partitions.after(before, message, event, source, false);
        failovers = failovers.after(before, event, source);
        passed.put(message.log(), after);
        if (after.mustDrop(event, source)) {
          continue;
        }
        long position = failovers.columnPosition(after, event, source);
        EncodedRow key = isNew && event.op != 't' ? parser.keyOf(message) : null;
        if (event.after != null) {
          rows.add(new SourceRow(message, event.after, position, source.isPostgres()));
        } else if (key != null) {
          keys.add(new SourceRow(message, key, position, source.isPostgres()));
        }
      } catch (FirnException e) {
        faults.put(message, Fault.of(e));
      }
    }
    if (!failovers.equals(known)) {
      // A failover also holds for the messages before the one that has shown it.
      return read(messages, isNew, failovers, faults);
    }
    rows.sort(Comparator.comparingLong(SourceRow::position));
    return new Sample(rows.isEmpty() ? keys : rows, failovers);
  }

  /** Other engines fail on a partitioning or a sort order whose column is gone. */
  private static Set<Integer> neededIds(TableMetadata table) {
    Set<Integer> ids = new HashSet<>(table.schema().identifierFieldIds());
    table
        .layout()
        .specs()
        .forEach(spec -> spec.fields().forEach(field -> ids.add(field.sourceId())));
    SortOrder.of(table).fields().forEach(field -> ids.add(field.sourceId()));
    return ids;
  }
}
