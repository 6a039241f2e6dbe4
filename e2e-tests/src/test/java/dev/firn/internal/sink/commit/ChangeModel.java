package dev.firn.internal.sink.commit;

import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.read.RowQuery;
import dev.firn.internal.data.read.RowReader;
import dev.firn.internal.data.read.Rows;
import dev.firn.internal.data.upsert.ChangeKind;
import dev.firn.internal.data.upsert.PrimaryKey;
import dev.firn.internal.data.upsert.UnchangedColumns;
import dev.firn.internal.data.upsert.UpsertWriter;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Projection;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A table whose rows change: by upserts of a few keys, which all the jobs share, or without a key
 * by statements alone. With a key, a job's row stands for several changes. The summary of each new
 * snapshot says what it has done, and its rows must be what that makes of the rows of its parent.
 */
final class ChangeModel extends Model {
  static final StructType COLUMNS =
      StructType.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.optional(2, "part", PrimitiveType.LONG),
          Field.optional(3, "version", PrimitiveType.LONG),
          Field.optional(4, "value", PrimitiveType.LONG));

  /** Keys of a snapshot's summary. */
  static final String JOB = "job";

  static final String STATEMENT = "statement";

  static final int KEYS = 12;
  private static final int CHANGES_PER_ROW = 3;

  enum Rule {
    LAST_WINS,
    SEQUENCE,
    PARTIAL,
    NO_KEY
  }

  /** Where a reader finds a row. */
  record Found(List<?> row, String file, long position) {}

  private record KeyChange(boolean deletes, List<?> row) {}

  /** What a statement does to the rows of its snapshot's parent. */
  interface Effect {
    void applyTo(BranchState state, long snapshotId);
  }

  final Rule rule;
  final String partitioning;
  private final Schema schema;
  private final String formatVersion;
  private final long seed;
  private final Map<Long, BranchState> states = new HashMap<>();
  private final Map<String, Long> lastSnapshots = new HashMap<>();
  private final Map<String, Effect> statements = new HashMap<>();

  ChangeModel(MemoryStorage store, String location, Random random) {
    super(store, location);
    rule = Rule.values()[random.nextInt(Rule.values().length)];
    schema = new Schema(0, COLUMNS, rule == Rule.NO_KEY ? List.of() : List.of(1));
    formatVersion = random.nextBoolean() ? "2" : "3";
    partitioning = List.of("", "part", "bucket(2, id)").get(random.nextInt(3));
    seed = random.nextLong();
  }

  @Override
  Layout layout() {
    return Layout.of(schema, Partitioning.parse(partitioning, schema));
  }

  @Override
  Map<String, String> properties() {
    Map<String, String> properties = new HashMap<>(Map.of("format-version", formatVersion));
    if (rule == Rule.SEQUENCE) {
      properties.put("sequence.field", "version");
    } else if (rule == Rule.PARTIAL) {
      properties.put("merge-engine", "partial-update");
    }
    return properties;
  }

  @Override
  WrittenFiles write(Rows rows, String ownerId, long checkpointId) throws IOException {
    return rule == Rule.NO_KEY
        ? writePlain(
            changes(rows).stream().<List<?>>map(KeyChange::row).toList(), ownerId, checkpointId)
        : writeChanges(changes(rows), ownerId, checkpointId);
  }

  /** The rows of an overwrite. */
  WrittenFiles writeInserts(List<List<?>> rows) throws IOException {
    return rule == Rule.NO_KEY
        ? writePlain(rows, STATEMENT, 0)
        : writeChanges(rows.stream().map(row -> new KeyChange(false, row)).toList(), STATEMENT, 0);
  }

  private WrittenFiles writeChanges(List<KeyChange> changes, String ownerId, long checkpointId)
      throws IOException {
    StructVector batch = new StructVector(COLUMNS.fields());
    IntVector kinds = new IntVector();
    BytesVector unchanged = new BytesVector();
    for (KeyChange change : changes) {
      BoxedValues.append(batch, COLUMNS, change.row);
      kinds.append(change.deletes ? ChangeKind.DELETE : ChangeKind.UPSERT);
      if (change.deletes) {
        UnchangedColumns.appendNone(unchanged);
      } else {
        UnchangedColumns.appendNulls(unchanged, batch, COLUMNS.fields());
      }
    }
    try (UpsertWriter writer =
        new UpsertWriter(
            store,
            WriteTarget.of(table(), Map.of()),
            PrimaryKey.of(schema).orElseThrow(),
            () -> DataFileNames.next(table().uuid(), ownerId, checkpointId),
            RESOURCES)) {
      writer.write(batch, kinds, unchanged);
      return WrittenFiles.merge(writer.finish());
    }
  }

  /** A statement may commit once, with this name in its summary. */
  void expectStatement(String name, Effect effect) {
    statements.put(name, effect);
  }

  BranchState stateAt(long snapshotId) {
    return states.get(snapshotId);
  }

  /** In the order of their ids. */
  List<Found> read(Snapshot snapshot) throws IOException {
    List<Found> found = new ArrayList<>();
    RowQuery query =
        RowQuery.of(table(), schema, Projection.of(COLUMNS), Expression.Constant.TRUE, true);
    try (RowReader reader = new RowReader(store, query, 1 << 20)) {
      new Scan(store, table(), schema, Expression.Constant.TRUE)
          .contents(snapshot)
          .forEach(
              task -> {
                reader.open(task, Slice.WHOLE);
                for (var rows = reader.next(); rows != null; rows = reader.next()) {
                  for (int i = 0; i < rows.count(); i++) {
                    found.add(
                        new Found(
                            (List<?>) BoxedValues.get(rows.vectors(), COLUMNS, rows.row(i)),
                            task.file().location(),
                            rows.firstPosition() + rows.row(i)));
                  }
                }
                return true;
              });
    }
    found.sort(Comparator.comparing(one -> (Long) one.row.get(0)));
    return found;
  }

  @Override
  void checkVersion() throws IOException {
    for (Snapshot snapshot : table().history().snapshots().values()) {
      if (!states.containsKey(snapshot.snapshotId())) {
        checkNew(snapshot);
      }
    }
    jobs.forEach(job -> job.wasRolledBack |= isRolledBack(job, stateOf(job.branch)));
  }

  private void checkNew(Snapshot snapshot) throws IOException {
    Map<String, String> summary = snapshot.summary();
    BranchState state = states.getOrDefault(snapshot.parentId(), new BranchState(rule)).copy();
    for (Expectation job : jobs) {
      if (job.name.equals(summary.get(JOB))) {
        applyCommit(job, snapshot, state);
      }
    }
    if (summary.containsKey(STATEMENT)) {
      Effect statement = statements.remove(summary.get(STATEMENT));
      require(statement != null, summary.get(STATEMENT) + " has committed twice");
      statement.applyTo(state, snapshot.snapshotId());
    } else {
      require(!summary.containsKey("added-equality-deletes"), "An equality delete is published");
    }
    states.put(snapshot.snapshotId(), state);
    List<String> found = read(snapshot).stream().map(one -> one.row.toString()).sorted().toList();
    List<String> expected = state.rows().stream().map(String::valueOf).sorted().toList();
    require(
        found.equals(expected),
        "Wrong rows under " + rule + ": " + found + " instead of " + expected + " in " + summary);
  }

  private void applyCommit(Expectation job, Snapshot snapshot, BranchState state) {
    require(
        !isRolledBack(job, state) || snapshot.summary().get("firn.run-id").startsWith("replay"),
        job.name + " went on after a rollback without consent");
    for (Rows rows : Rows.labelledBy(snapshot.summary().keySet(), job)) {
      require(
          job.wasRolledBack || rows.from() == job.committed,
          "Lost or duplicate changes: "
              + job.name
              + " went from "
              + job.committed
              + " to "
              + rows.from());
      job.committed = Math.max(job.committed, rows.to());
      changes(rows)
          .forEach(change -> state.apply(change.deletes, change.row, snapshot.snapshotId()));
    }
    require(
        job.checkpointed.contains(job.committed),
        "No completed checkpoint of " + job.name + " ends at " + job.committed);
    state.lastSnapshots.put(job.name, snapshot.snapshotId());
    lastSnapshots.put(job.name, snapshot.snapshotId());
  }

  private boolean isRolledBack(Expectation job, BranchState state) {
    return lastSnapshots.containsKey(job.name)
        && !lastSnapshots.get(job.name).equals(state.lastSnapshots.get(job.name));
  }

  private BranchState stateOf(String branch) {
    return table().history().head(branch).map(head -> states.get(head.snapshotId())).orElse(null);
  }

  /** A source that replays gives the same changes again. */
  private List<KeyChange> changes(Rows rows) {
    // Without a key, the ingest job checks that each record has become one row.
    int each = rule == Rule.NO_KEY ? 1 : CHANGES_PER_ROW;
    return IntStream.range(each * rows.from(), each * rows.to())
        .mapToObj(number -> change(1_000L * jobs.indexOf(rows.job()) + number))
        .toList();
  }

  private KeyChange change(long number) {
    SplittableRandom random = new SplittableRandom(seed + number);
    List<Long> row =
        Arrays.asList(
            rule == Rule.NO_KEY ? number : random.nextLong(KEYS),
            random.nextLong(2),
            random.nextLong(9),
            number);
    if (rule == Rule.PARTIAL && random.nextBoolean()) {
      row.set(random.nextBoolean() ? 1 : 3, null);
    }
    return new KeyChange(rule != Rule.NO_KEY && random.nextInt(5) == 0, row);
  }
}
