package dev.firn.internal.data.upsert;

import dev.firn.internal.data.delete.LiveFile;
import dev.firn.internal.data.delete.LiveFiles;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.format.BatchReader;
import dev.firn.internal.data.vector.LongVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.expression.ColumnRange;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies a table's {@link Truncation}s in one attempt at a commit: a new one to all rows, others
 * to the added ones.
 */
final class TruncatedRows {
  private static final long ROUND_BYTES = 32 << 20;

  private final Attempt attempt;
  private final TableMetadata table;
  private final LiveFiles files;
  private final WriteResources resources;
  private final Map<String, Truncation> truncations;

  TruncatedRows(Attempt attempt, LiveFiles files, WriteResources resources) {
    this.attempt = attempt;
    this.files = files;
    this.resources = resources;
    table = attempt.result();
    truncations = Truncation.in(table.properties());
  }

  /**
   * The columns by whose bounds files are ruled out: those of the key, the truncations and the
   * deliveries.
   */
  static Set<Integer> boundedIds(TableMetadata table) {
    Set<Integer> ids = new HashSet<>(table.schema().identifierFieldIds());
    for (Truncation truncation : Truncation.in(table.properties()).values()) {
      ids.add(truncation.fieldIds().get(0));
      truncation.sentColumn(table.schema().struct()).ifPresent(sent -> ids.add(sent.id()));
    }
    ResentRows.fieldIds(table).stream().limit(2).forEach(ids::add);
    return ids;
  }

  boolean isEmpty() {
    return truncations.isEmpty();
  }

  /** Adds to the files that the commit adds, and to the rows that it deletes. */
  void apply(List<DataFile> added, Map<LiveFile, Positions> deleted) throws IOException {
    StructType columns = table.schema().struct();
    Field deletedAt = MergeRule.of(table.schema(), table.properties()).deletedAt();
    for (Map.Entry<String, Truncation> named : truncations.entrySet()) {
      Truncation truncation = named.getValue();
      List<Field> order =
          truncation.fieldIds().stream().flatMap(id -> columns.field(id).stream()).toList();
      Field set =
          truncation.clearedId() == null
              ? deletedAt
              : columns.field(truncation.clearedId()).orElse(null);
      if (order.size() < 2 || (truncation.clearedId() != null && set == null)) {
        continue;
      }
      boolean isNew =
          !attempt
              .base()
              .properties()
              .get(named.getKey())
              .equals(table.properties().get(named.getKey()));
      for (LiveFile file : List.copyOf(files.all())) {
        if (isNew || !file.isCommitted()) {
          Positions rows =
              find(file, truncation, order, set)
                  .without(deleted.getOrDefault(file, new Positions()));
          if (!rows.isEmpty()) {
            deleted.computeIfAbsent(file, unused -> new Positions()).addAll(rows);
            if (set != null) {
              added.addAll(rewrite(file, rows, set, truncation));
            }
          }
        }
      }
    }
  }

  /**
   * The rows before the truncation. If it sets a column, only the live ones whose value it changes.
   */
  private Positions find(
      LiveFile file, Truncation truncation, List<Field> order, @Nullable Field set)
      throws IOException {
    long first = truncation.before().get(0);
    Positions found = new Positions();
    Optional<Field> sent = truncation.sentColumn(table.schema().struct());
    ColumnRange range = file.longRange(order.get(0));
    if (!range.mayHaveNull() && range.lower() instanceof Long least && least > first) {
      return found;
    }
    // A row without a position is another writer's. It goes only if it is in the table already.
    boolean takesNulls = file.isCommitted();
    if (set == null
        && (takesNulls || !range.mayHaveNull())
        && range.upper() instanceof Long greatest
        && greatest < first
        && sent.stream()
            .allMatch(
                column ->
                    file.longRange(column).upper() instanceof Long last
                        && last <= truncation.timeMillis())) {
      return Positions.below(file.file().recordCount());
    }
    StructType columns =
        new StructType(
            Stream.of(order.stream(), Stream.ofNullable(set), sent.stream())
                .flatMap(part -> part)
                .toList());
    StructVector batch = new StructVector(columns.fields());
    LongVector firsts = (LongVector) batch.child(0);
    LongVector seconds = (LongVector) batch.child(1);
    LongVector times =
        sent.isEmpty() ? null : (LongVector) batch.child(columns.fields().size() - 1);
    long position = 0;
    try (BatchReader reader =
        files.readers().open(file.file(), PartitionSpec.UNPARTITIONED, columns)) {
      while (reader.next(batch)) {
        for (int row = 0; row < batch.size(); row++, position++) {
          boolean isBefore =
              firsts.isNull(row) ? takesNulls : truncation.covers(firsts, seconds, times, row);
          if (isBefore
              && (set == null
                  || (batch.child(2).isNull(row) == (truncation.clearedId() == null)
                      && file.isLive(position)))) {
            found.add(position);
          }
        }
      }
    }
    return found;
  }

  /** Writes the rows again, with null in a cleared column or with the time of their deletion. */
  private List<DataFile> rewrite(LiveFile file, Positions rows, Field set, Truncation truncation)
      throws IOException {
    List<Field> fields = table.schema().fields();
    StructVector change = new StructVector(fields);
    BitSet kept = new BitSet();
    for (int i = 0; i < fields.size(); i++) {
      kept.set(i, fields.get(i).id() != set.id());
      if (kept.get(i) || truncation.clearedId() != null) {
        change.child(i).appendNull();
      } else {
        ((LongVector) change.child(i)).append(truncation.timeMillis() * Micros.PER_MILLI);
      }
    }
    change.endRows(1);
    MergedRows values = new MergedRows(files.readers().storage(), table, change);
    long roundRows = ROUND_BYTES / ChangeMerger.bytesForEachKey(table.schema());
    try (PartitionedWriter writer =
        MergedRows.writer(files.readers().storage(), table, resources)) {
      List<MergedKey> round = new ArrayList<>();
      for (PrimitiveIterator.OfLong at = rows.iterator(); at.hasNext(); ) {
        MergedKey row =
            new MergedKey(new StoredRow(file, at.nextLong(), new byte[0]), fields.size());
        row.upsert(0, kept);
        round.add(row);
        if (round.size() >= roundRows || !at.hasNext()) {
          values.assemble(round, fields, writer::write);
          round.clear();
        }
      }
      List<DataFile> written = writer.flush();
      written.forEach(rewritten -> attempt.willWrite(rewritten.location()));
      written.forEach(files::addUncommitted);
      return written;
    }
  }
}
