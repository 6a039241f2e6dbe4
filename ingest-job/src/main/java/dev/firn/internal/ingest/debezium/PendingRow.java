package dev.firn.internal.ingest.debezium;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.ingest.debezium.ColumnMappings.ColumnMapping;
import dev.firn.internal.ingest.decode.Format;
import dev.firn.internal.ingest.decode.Members;
import dev.firn.internal.ingest.decode.Numbers;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.decode.Upserts;
import dev.firn.internal.sink.input.CheckedColumn;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The row that is about to be added to a stage, whose appender is given only its message. */
final class PendingRow {
  private static final int MAX_MAPPINGS = 100;

  @Nullable EncodedRow row;
  @Nullable ColumnMapping mapping;
  long position;
  long step;
  long sentMillis;

  /** Negative unless it is a delete. */
  long deletedAtMillis = -1;

  /** Once it has been appended, the ids of the columns that had Debezium's placeholder. */
  final List<Integer> unchanged = new ArrayList<>();

  Format.Appender appender(CheckedColumn table, Times times, boolean keepsDeleted) {
    Members members = new Members(table);
    IdentityHashMap<ColumnMapping, RowReader> readers = new IdentityHashMap<>();
    int positionColumn = members.positionOf(MirrorColumns.POSITION);
    int stepColumn = members.positionOf(MirrorColumns.STEP);
    int sentColumn = members.positionOf(MirrorColumns.SENT);
    Optional<String> missing =
        MirrorColumns.OWN.stream().filter(name -> members.positionOf(name) < 0).findFirst();
    int deletedAt = keepsDeleted ? members.positionOf(Upserts.DELETED_AT) : -1;
    return message -> {
      if (missing.isPresent()) {
        throw members.lacks(missing.get());
      }
      Numbers.append(table.children.get(positionColumn), position, times);
      Numbers.append(table.children.get(stepColumn), step, times);
      Numbers.append(table.children.get(sentColumn), sentMillis, times);
      if (deletedAt >= 0 && deletedAtMillis >= 0) {
        table.children.get(deletedAt).appendTimestamp(deletedAtMillis, 0);
      }
      ColumnMapping current = requireNonNull(mapping);
      RowReader reader = readers.get(current);
      if (reader == null) {
        if (readers.size() > MAX_MAPPINGS) {
          readers.clear();
        }
        reader = new RowReader(current.type(), current.names(), table, members, times);
        readers.put(current, reader);
      }
      unchanged.clear();
      try {
        reader.append(requireNonNull(row), unchanged);
      } catch (IndexOutOfBoundsException e) {
        throw Cursor.endsEarly(e);
      }
    };
  }
}
