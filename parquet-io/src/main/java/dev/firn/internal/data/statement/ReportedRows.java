package dev.firn.internal.data.statement;

import dev.firn.internal.data.delete.DeleteFilter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.delete.SharedDeletes;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.data.upsert.MergeRule;
import dev.firn.internal.data.upsert.PrimaryKey;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.scan.MetadataColumns;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.Projection;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Follows the rows whose positions a DELETE or UPDATE has reported through later snapshots.
 *
 * <ul>
 *   <li>A row that a rewrite has moved is found again in that rewrite's files.
 *   <li>Where a sink has replaced or deleted a row, the statement counts as the earlier of the two.
 *       The sink's change stands, and the row that an UPDATE has written for the key is withdrawn.
 *   <li>Anyone else may have computed a change from the row, so that refuses the statement. Only
 *       two deletes of one row agree.
 * </ul>
 */
final class ReportedRows implements RowsToDelete {
  private static final long DELETE_BUDGET_BYTES = 64 << 20;

  /**
   * The rows to delete, as of the snapshot with a sequence number.
   *
   * @param stored those in the table's files
   * @param withdrawn those in the statement's own
   */
  private record State(Map<String, FileRows> stored, Map<String, FileRows> withdrawn, long asOf) {
    State plus(Map<String, FileRows> moreStored, Map<String, FileRows> moreWithdrawn) {
      return new State(
          FileRows.plus(stored, moreStored), FileRows.plus(withdrawn, moreWithdrawn), asOf);
    }
  }

  private final Storage storage;
  private final Statement statement;
  private final List<FileTask> added;
  private final FileLookup lookup;
  private final SharedDeletes sharedDeletes;
  private State state;

  /** {@code rows} are as the snapshot with {@code sequenceNumber} has them. */
  ReportedRows(
      Storage storage,
      Statement statement,
      List<FileTask> added,
      Map<String, FileRows> rows,
      long sequenceNumber) {
    this.storage = storage;
    this.statement = statement;
    this.added = added;
    lookup = new FileLookup(storage, rows.keySet(), sequenceNumber);
    sharedDeletes = new SharedDeletes(storage, DELETE_BUDGET_BYTES / 2);
    state = new State(rows, Map.of(), sequenceNumber);
  }

  /** The tasks of the files that have these positions, in the snapshot that a statement read. */
  static Map<String, FileRows> find(
      Storage storage, TableMetadata table, Statement statement, Map<String, Positions> positions)
      throws IOException {
    Long read = statement.readSnapshotId();
    Snapshot snapshot =
        table
            .history()
            .snapshot(read)
            .orElseThrow(
                () ->
                    new StatementConflictException(
                        table, "snapshot " + read + ", which it read, has expired"));
    Map<String, FileRows> rows = new LinkedHashMap<>();
    try {
      new Scan(storage, table, statement.schema(), Expression.Constant.TRUE)
          .contents(snapshot)
          .forEach(
              task -> {
                DataFile file = task.file();
                Positions named = positions.get(file.location());
                if (named != null
                    && rows.put(
                            file.location(),
                            new FileRows(task.withFile(file.withoutMetrics()), named))
                        != null) {
                  throw FileLookup.listedTwice(file);
                }
                return true;
              });
    } catch (NoSuchFileException e) {
      throw new StatementConflictException(table, e);
    }
    if (rows.size() < positions.size()) {
      throw new StatementConflictException(table, "files that it read are not in snapshot " + read);
    }
    return rows;
  }

  @Override
  public Map<String, FileRows> in(TableMetadata version, List<Snapshot> since) throws IOException {
    List<Snapshot> changes =
        since.stream().filter(snapshot -> !snapshot.operation().equals(Snapshot.APPEND)).toList();
    // The state moves on only if all goes well, since an attempt that fails is repeated.
    State next = state;
    for (int i = 0; i < changes.size() && !next.stored().isEmpty(); i++) {
      // Of a run of checkpoints, only the outcome matters.
      if (i + 1 == changes.size() || !isOfSink(changes.get(i)) || !isOfSink(changes.get(i + 1))) {
        next = follow(version, next, changes.get(i));
      }
    }
    state = next;
    return FileRows.plus(state.stored(), state.withdrawn());
  }

  private State follow(TableMetadata table, State before, Snapshot snapshot) throws IOException {
    long asOf = snapshot.sequenceNumber();
    Map<String, FileLookup.Found> files = lookup.in(table.layout(), snapshot);
    Map<String, FileRows> kept = keptIn(table, before.stored(), files);
    Map<String, FileRows> lost = FileRows.minus(before.stored(), kept);
    State rest = new State(kept, before.withdrawn(), asOf);
    if (lost.isEmpty()) {
      return rest;
    }
    if (snapshot.changesNoRow()) {
      List<FileTask> outputs = addedAfter(files, asOf - 1);
      return rest.plus(findMoved(table, snapshot, lost, outputs), Map.of());
    }
    if (isOfSink(snapshot) && !table.schema().identifierFieldIds().isEmpty()) {
      return giveWay(table, rest, lost, addedAfter(files, before.asOf()));
    }
    if (added.isEmpty() && snapshot.operation().equals(Snapshot.DELETE)) {
      return rest;
    }
    String location = lost.keySet().iterator().next();
    throw new StatementConflictException(
        table,
        snapshot,
        (files.containsKey(location) ? "deleted rows of " : "removed ") + location);
  }

  /** The rows that are still live where they were, with their files' new deletes. */
  private Map<String, FileRows> keptIn(
      TableMetadata table, Map<String, FileRows> stored, Map<String, FileLookup.Found> files)
      throws IOException {
    DeleteFilter filter =
        new DeleteFilter(
            new DataFileReaders(storage, table.nameMapping()),
            table.layout(),
            DELETE_BUDGET_BYTES,
            sharedDeletes);
    List<FileRows> kept = new ArrayList<>();
    for (FileRows rows : stored.values()) {
      FileLookup.Found now = files.get(rows.location());
      if (now != null) {
        Set<String> known =
            rows.task().deletes().stream().map(DeleteFile::id).collect(Collectors.toSet());
        List<DeleteFile> fresh =
            now.task().deletes().stream().filter(file -> !known.contains(file.id())).toList();
        Positions deleted = filter.deleted(now.task().withDeletes(fresh), Slice.WHOLE);
        kept.add(new FileRows(now.task(), rows.positions().without(deleted)));
      }
    }
    return FileRows.merge(kept.stream());
  }

  /**
   * By their ids or keys if they have any, and otherwise by all their values. Of rows that are
   * equal in those, it makes no difference which one goes.
   */
  private Map<String, FileRows> findMoved(
      TableMetadata table, Snapshot snapshot, Map<String, FileRows> rows, List<FileTask> outputs)
      throws IOException {
    Set<List<Object>> partitions = new HashSet<>();
    Set<Integer> specIds = new HashSet<>();
    for (FileRows some : rows.values()) {
      specIds.add(some.task().file().specId());
      partitions.add(partitionOf(some.task().file()));
    }
    List<FileTask> searched =
        outputs.stream()
            .filter(
                task ->
                    !specIds.equals(Set.of(task.file().specId()))
                        || partitions.contains(partitionOf(task.file())))
            .toList();
    Schema schema = table.schema();
    Optional<Projection> identity =
        rows.values().stream().allMatch(some -> some.task().firstRowId() != null)
            ? Optional.of(Projection.EMPTY.plus(MetadataColumns.ROW_ID))
            : PrimaryKey.of(schema).map(PrimaryKey::projection);
    if (identity.isPresent()) {
      RowJoin.Pairs pairs = RowJoin.of(storage, table, identity.get(), rows, searched);
      // Another writer may have left a key twice, or given the rows new ids.
      if (!pairs.hasSurplus() && FileRows.count(pairs.found()) == FileRows.count(rows)) {
        return pairs.found();
      }
    }
    Map<String, FileRows> found =
        RowJoin.of(storage, table, Projection.of(schema.struct()), rows, searched).found();
    if (FileRows.count(found) < FileRows.count(rows)) {
      throw new StatementConflictException(
          table, snapshot, "removed " + rows.keySet().iterator().next() + " with some of its rows");
    }
    return found;
  }

  /** Settles the rows that a sink has replaced by some in {@code newer}, or has deleted. */
  private State giveWay(
      TableMetadata table, State rest, Map<String, FileRows> lost, List<FileTask> newer)
      throws IOException {
    Schema schema = table.schema();
    MergeRule rule = MergeRule.of(schema, table.properties());
    Projection key = PrimaryKey.of(schema).orElseThrow().projection();
    if (rule.carriesValuesOver()) {
      RowJoin.Pairs same = findUnchanged(table, key, lost, newer);
      Map<String, FileRows> deleted = FileRows.minus(lost, same.sought());
      return rest.plus(same.found(), RowJoin.of(storage, table, key, deleted, added).found());
    }
    Map<String, FileRows> own = RowJoin.of(storage, table, key, lost, added).found();
    if (!rule.hasSequence()) {
      return rest.plus(Map.of(), own);
    }
    // An UPDATE may have raised a row's sequence above that of the sink's change, which then loses.
    RowJoin.Pairs won = RowJoin.whereNewer(storage, table, key, rule.sequenceFields(), own, newer);
    return rest.plus(won.found(), FileRows.minus(own, won.sought()));
  }

  /**
   * A partial update, a change with unchanged columns or a soft delete has carried a row's old
   * values over, so the statement cannot count as the earlier. It can as the later, if the new row
   * is the same in every column that it has read.
   */
  private RowJoin.Pairs findUnchanged(
      TableMetadata table, Projection key, Map<String, FileRows> lost, List<FileTask> newer)
      throws IOException {
    Schema schema = table.schema();
    PrimaryKey primaryKey = PrimaryKey.of(schema).orElseThrow();
    List<Field> compared =
        schema.fields().stream()
            .filter(
                field ->
                    primaryKey.holdsKey(field) || statement.readColumnIds().contains(field.id()))
            .toList();
    RowJoin.Pairs same =
        RowJoin.of(storage, table, Projection.of(new StructType(compared)), lost, newer);
    if (!RowJoin.of(storage, table, key, FileRows.minus(lost, same.sought()), newer)
        .found()
        .isEmpty()) {
      throw new StatementConflictException(
          table,
          "a sink's partial update has changed values that it read, in a row that it changes");
    }
    return same;
  }

  private static boolean isOfSink(Snapshot snapshot) {
    return snapshot.summary().containsKey(SinkId.SUMMARY_KEY);
  }

  private static List<FileTask> addedAfter(Map<String, FileLookup.Found> files, long limit) {
    return files.values().stream()
        .filter(file -> file.addedAt() > limit)
        .map(FileLookup.Found::task)
        .toList();
  }

  private static List<Object> partitionOf(DataFile file) {
    return List.of(file.specId(), file.partition());
  }
}
