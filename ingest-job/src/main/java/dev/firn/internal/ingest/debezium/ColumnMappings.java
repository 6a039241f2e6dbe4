package dev.firn.internal.ingest.debezium;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.infer.ByName;
import dev.firn.internal.ingest.message.BadRecord;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.table.schema.Schema;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Knows which column each field of an event is for, and notices when the table must change. */
final class ColumnMappings {
  /**
   * How the fields of a partition's rows or keys map to columns, between two positions.
   *
   * @param names each field's name in the table, or none if it has been dropped since
   */
  record ColumnMapping(ConnectType type, List<Optional<String>> names, long from, long until) {}

  private final Map<Log, ColumnMapping> rowMappings = new HashMap<>();
  private final Map<Log, ColumnMapping> keyMappings = new HashMap<>();
  private ColumnHistory history = ColumnHistory.none();

  /** The messages that the table has been fitted to last, which must now fit or fail. */
  private Set<Message> fitted = Set.of();

  ColumnHistory history() {
    return history;
  }

  void recall(Map<String, String> properties) {
    ColumnHistory stored =
        Optional.ofNullable(properties.get(ColumnHistory.PROPERTY))
            .map(ColumnHistory::parse)
            .orElseGet(ColumnHistory::none);
    if (!stored.equals(history)) {
      history = stored;
      forget();
    }
  }

  void forget() {
    rowMappings.clear();
    keyMappings.clear();
  }

  void setFitted(List<Message> messages) {
    fitted = new HashSet<>(messages);
  }

  boolean isFitted(Message message) {
    return fitted.contains(message);
  }

  /** Refuses a row for which the columns or their history must change first. */
  ColumnMapping ofRow(
      Decoding decoding,
      Message message,
      ConnectType type,
      long position,
      boolean isPostgres,
      Schema table) {
    ColumnMapping known = rowMappings.get(message.log());
    if (holds(known, type, position)) {
      return requireNonNull(known);
    }
    if (!isFitted(message)) {
      MirrorColumns columns =
          new MirrorColumns(
              table.struct(), table.highestFieldId(), history, decoding, Set.of(), -1);
      columns.follow(type, position, isPostgres);
      if (!columns.history().equals(history) || !columns.columns().equals(table.struct())) {
        throw new FirnException("Its columns differ from the table's");
      }
    }
    ColumnMapping found = mappingOf(type, position);
    rowMappings.put(message.log(), found);
    return found;
  }

  /** Refuses a key whose columns are not those of the table's. */
  ColumnMapping ofKey(Log log, @Nullable EncodedRow key, long position, Schema table) {
    ColumnMapping known = keyMappings.get(log);
    if (key != null && holds(known, key.type(), position)) {
      return requireNonNull(known);
    }
    ColumnMapping found =
        mappingOf(key == null ? ConnectType.untyped(List.of()) : key.type(), position);
    List<String> sent =
        found.names.stream().flatMap(Optional::stream).map(ByName::unreserved).toList();
    List<String> stored =
        table.identifierFieldIds().stream()
            .map(id -> table.column(id).orElseThrow().name())
            .toList();
    if (key == null || !folded(sent).equals(folded(stored))) {
      throw new BadRecord(
          "Its key has the columns " + found.type.names + ", and the table's has " + stored,
          "Mirror the source's table into a new one, from a new snapshot");
    }
    keyMappings.put(log, found);
    return found;
  }

  private static boolean holds(@Nullable ColumnMapping known, ConnectType type, long position) {
    return known != null && known.type == type && position >= known.from && position <= known.until;
  }

  private ColumnMapping mappingOf(ConnectType type, long position) {
    return new ColumnMapping(
        type,
        type.names.stream()
            .map(name -> Optional.ofNullable(history.currentName(name, position)))
            .toList(),
        history.sameFrom(position),
        history.sameUntil(position));
  }

  private static Set<String> folded(List<String> names) {
    return names.stream().map(ByName::fold).collect(Collectors.toSet());
  }
}
