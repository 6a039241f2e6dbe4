package dev.firn.internal.ingest.debezium;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.internal.ingest.debezium.ConnectType.Kind;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Metadata;
import dev.firn.internal.ingest.decode.Upserts;
import dev.firn.internal.ingest.infer.ByName;
import dev.firn.internal.ingest.infer.Widening;
import dev.firn.internal.ingest.message.BadRecord;
import dev.firn.internal.table.evolution.FieldChanges;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Changes a table's columns, and their history, as the rows of events show that the source's have.
 */
final class MirrorColumns {
  static final String POSITION = "_source_position";
  static final String STEP = "_source_step";
  static final String SENT = "_source_sent_ms";
  static final List<String> OWN = List.of(POSITION, STEP, SENT);

  /** In place of the position of a rename that the table has had, and no event has shown. */
  private static final long NOT_YET = Long.MAX_VALUE;

  private final List<Field> fields;
  private final ColumnHistory history;
  private final FieldChanges ids;
  private final Decoding decoding;
  private final Set<Integer> kept;
  private final long greatestWritten;

  /**
   * @param kept the ids of the columns that the table cannot do without
   * @param greatestWritten the position of the newest row that the table is known to have
   */
  MirrorColumns(
      StructType table,
      int lastColumnId,
      ColumnHistory history,
      Decoding decoding,
      Set<Integer> kept,
      long greatestWritten) {
    fields = new ArrayList<>(table.fields());
    ids = new FieldChanges(lastColumnId);
    this.history = history.copy();
    this.decoding = decoding;
    this.kept = kept;
    this.greatestWritten = greatestWritten;
  }

  StructType columns() {
    return new StructType(fields);
  }

  ColumnHistory history() {
    return history;
  }

  boolean has(String name) {
    return indexOf(name) >= 0;
  }

  /**
   * Takes in the columns that the user has renamed in the table. The events from before the
   * source's rename are often read again after that, and their values belong in the renamed column.
   */
  void followTable(Collection<Schema> schemas) {
    for (String from : List.copyOf(history.since().keySet())) {
      if (!has(from)) {
        schemas.stream()
            .flatMap(schema -> schema.struct().field(ByName.unreserved(from)).stream())
            .max(Comparator.comparingInt(Field::id))
            .flatMap(old -> columns().field(old.id()))
            .filter(now -> !history.since().containsKey(now.name()))
            .ifPresent(now -> rename(from, now.name(), NOT_YET));
      }
    }
  }

  /** Takes in the columns of a row at a position of the source. */
  void follow(ConnectType row, long position, boolean isPostgres) {
    endEarlyRenames(row, position);
    followChangesOfCase(row, position);
    if (isPostgres) {
      followRename(row, position);
    }
    long newest = history.since().values().stream().max(Long::compare).orElse(-1L);
    if (position > newest) {
      followPossibleRename(row, position, isPostgres);
    }
    refuseToClearAfterFailover(row, position);
    Set<String> present = new HashSet<>();
    for (int i = 0; i < row.names.size(); i++) {
      String name = history.currentName(row.names.get(i), position);
      if (name == null) {
        continue;
      }
      if (position < newest && !history.since().containsKey(name) && !has(name)) {
        // A newer row has lacked it.
        history.absent().put(name, newest);
        history.renamed().remove(name);
        continue;
      }
      present.add(name);
      history.since().merge(name, position, Math::min);
      take(name, row.part(i));
    }
    for (String name : List.copyOf(history.since().keySet())) {
      if (!present.contains(name)) {
        miss(name, position);
      }
    }
  }

  /** Gives a column of the source a column of the table, or widens the one that it has. */
  void take(String name, ConnectType type) {
    Type declared = decoding.hints().declared(name);
    int index = indexOf(name);
    if (index < 0 && (declared != null || type.kind != Kind.ANY)) {
      add(name, declared != null ? declared : type.columnType(), null);
    } else if (index >= 0 && declared == null && type.kind != Kind.ANY) {
      fields.set(index, widened(fields.get(index), type.columnType()));
    }
  }

  void add(String name, Type type, @Nullable String doc) {
    fields.add(ids.numbered(new Field(0, ByName.unreserved(name), type, false, doc, null, null)));
  }

  /** Puts a new table's columns in the source's order, although some waited for their type. */
  void orderAs(ConnectType row) {
    List<String> names = row.names.stream().map(ByName::unreserved).toList();
    fields.sort(Comparator.comparingInt(field -> names.indexOf(field.name())));
  }

  /** Adds the columns that the job fills itself, where they are missing. */
  void addOwn(boolean keepsDeleted) {
    for (Metadata column : decoding.metadata()) {
      addIfMissing(
          column.column(),
          requireNonNullElse(decoding.hints().declared(column.column()), column.type()),
          null);
    }
    if (keepsDeleted) {
      addIfMissing(
          Upserts.DELETED_AT, PrimitiveType.TIMESTAMPTZ, "When the row was deleted in the source");
    }
    addIfMissing(
        POSITION, PrimitiveType.LONG, "Where the row's last change is in the source's log");
    addIfMissing(STEP, PrimitiveType.LONG, "Orders the changes that have one position");
    addIfMissing(SENT, PrimitiveType.LONG, "When Debezium sent the change, in epoch milliseconds");
  }

  private void addIfMissing(String name, Type type, @Nullable String doc) {
    if (!has(name)) {
      add(name, type, doc);
    }
  }

  /**
   * Takes back what {@link #followTable} has assumed, once a row shows what the source has done.
   */
  private void endEarlyRenames(ConnectType row, long position) {
    Map.copyOf(history.renamed())
        .forEach(
            (from, to) -> {
              if (history.absent().getOrDefault(from, -1L) == NOT_YET
                  && position > history.since().getOrDefault(to, NOT_YET)
                  && (!row.names.contains(from) || row.names.contains(to))) {
                history.since().put(from, requireNonNull(history.since().remove(to)));
                history.absent().remove(from);
                history.renamed().remove(from);
              }
            });
  }

  /** Values are cleared by the positions of their rows, which a failover has made equal. */
  private void refuseToClearAfterFailover(ConnectType row, long position) {
    if (!Failovers.isAfterFailover(greatestWritten) || greatestWritten <= position) {
      return;
    }
    List<String> names =
        row.names.stream().map(name -> history.currentName(name, position)).toList();
    for (Map.Entry<String, Long> since : history.since().entrySet()) {
      if (since.getValue() < position && !names.contains(since.getKey()) && has(since.getKey())) {
        throw new BadRecord(
            "It shows that the column '%s' has been dropped and added again, and after a failover the table's rows do not say which of their values are old"
                .formatted(since.getKey()),
            "Drop the table's column, and have Debezium take an incremental snapshot");
      }
    }
  }

  private void miss(String name, long position) {
    if (position > history.absent().getOrDefault(name, -1L)) {
      history.absent().put(name, position);
      history.renamed().remove(name);
    }
    if (requireNonNull(history.since().get(name)) >= position) {
      return;
    }
    int index = indexOf(name);
    if (index >= 0 && greatestWritten > position) {
      // Newer rows have come with a column of this name, so it has been dropped and added again.
      history.since().put(name, greatestWritten);
      history.cleared().put(String.valueOf(fields.get(index).id()), position);
      return;
    }
    history.since().remove(name);
    if (index >= 0 && !kept.contains(fields.get(index).id())) {
      history.cleared().remove(String.valueOf(fields.remove(index).id()));
    }
  }

  /**
   * PostgreSQL adds columns at the end. So a new name before a known one is that of a renamed
   * column, and if just one name has gone, it is that column's.
   */
  private void followRename(ConnectType row, long position) {
    Map<String, Long> since = history.since();
    List<String> gone = since.keySet().stream().filter(name -> !row.names.contains(name)).toList();
    if (gone.size() != 1 || since.values().stream().anyMatch(seen -> seen >= position)) {
      return;
    }
    int lastKnown =
        IntStream.range(0, row.names.size())
            .filter(i -> since.containsKey(row.names.get(i)))
            .max()
            .orElse(0);
    List<String> come =
        row.names.subList(0, lastKnown).stream().filter(name -> !since.containsKey(name)).toList();
    if (come.size() != 1
        || position < history.absent().getOrDefault(come.get(0), -1L)
        || has(come.get(0))) {
      return;
    }
    rename(gone.get(0), come.get(0), position);
  }

  /**
   * Any other rename looks like a drop and an add, which would lose the column's values. So the
   * user must say which it is, by renaming or dropping the table's column.
   */
  private void followPossibleRename(ConnectType row, long position, boolean isPostgres) {
    Map<String, Long> since = history.since();
    List<String> gone = since.keySet().stream().filter(name -> !row.names.contains(name)).toList();
    List<String> come =
        row.names.stream()
            .filter(
                name ->
                    !since.containsKey(name) && name.equals(history.currentName(name, position)))
            .toList();
    for (String from : gone) {
      for (String to : come) {
        if (gone.size() == 1 && !has(from) && has(to)) {
          rename(from, to, position);
          return;
        }
        if (has(from) && !has(to) && mayBeRenamed(fields.get(indexOf(from)), row, to, isPostgres)) {
          throw new BadRecord(
              "It has the column '%s' in place of '%s', and does not say whether that is a rename"
                  .formatted(to, from),
              "If it is, rename the table's column with ALTER TABLE, and otherwise drop it");
        }
      }
    }
  }

  /** A renamed column keeps its type, and in PostgreSQL its place too. */
  private boolean mayBeRenamed(Field field, ConnectType row, String to, boolean isPostgres) {
    int place = row.names.indexOf(to);
    ConnectType type = row.part(place);
    boolean hasMoved =
        row.names.subList(0, place).stream()
            .anyMatch(name -> indexOf(name) > fields.indexOf(field));
    return !kept.contains(field.id())
        && !(isPostgres && hasMoved)
        && (type.kind == Kind.ANY
            || decoding.hints().declared(field.name()) != null
            || type.columnType().kind() == field.type().kind());
  }

  /** A table cannot have two names that differ only in case, so these are one column. */
  private void followChangesOfCase(ConnectType row, long position) {
    for (Map.Entry<String, Long> known : Map.copyOf(history.since()).entrySet()) {
      String from = known.getKey();
      if (known.getValue() < position && !row.names.contains(from)) {
        row.names.stream()
            .filter(to -> to.equalsIgnoreCase(from) && !history.since().containsKey(to))
            .filter(to -> position >= history.absent().getOrDefault(to, -1L))
            .findFirst()
            .ifPresent(to -> rename(from, to, position));
      }
    }
  }

  private void rename(String from, String to, long position) {
    int index = indexOf(from);
    if (index >= 0) {
      fields.set(index, fields.get(index).withName(ByName.unreserved(to)));
    }
    history.since().put(to, requireNonNull(history.since().remove(from)));
    history.absent().put(from, position);
    history.renamed().put(from, to);
  }

  private int indexOf(String name) {
    String column = ByName.unreserved(name);
    return IntStream.range(0, fields.size())
        .filter(i -> fields.get(i).name().equalsIgnoreCase(column))
        .findFirst()
        .orElse(-1);
  }

  private static Field widened(Field field, Type stated) {
    if (field.type() instanceof PrimitiveType column && stated instanceof PrimitiveType values) {
      return field.withType(Widening.of(column, values));
    }
    return field.type() instanceof ListType column && stated instanceof ListType values
        ? field.withType(new ListType(widened(column.element(), values.element().type())))
        : field;
  }
}
