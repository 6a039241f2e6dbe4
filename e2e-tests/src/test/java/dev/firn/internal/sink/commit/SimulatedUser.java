package dev.firn.internal.sink.commit;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.DeleteWriter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.statement.RowDelta;
import dev.firn.internal.data.statement.Statement;
import dev.firn.internal.data.statement.StatementOutput;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.evolution.Refs;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.Predicate;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;

/** A statement, a rollback or another engine's equality delete, while the table's sinks go on. */
final class SimulatedUser {
  private final Simulation world;
  private final ChangeModel model;
  private final String name;
  private final UnreliableStorage storage;

  private SimulatedUser(Simulation world, ChangeModel model, String name) {
    this.world = world;
    this.model = model;
    this.name = name;
    storage = new UnreliableStorage(world, name);
  }

  static void actOnce(Simulation world, ChangeModel model, String name) throws IOException {
    try {
      new SimulatedUser(world, model, name).act();
    } catch (FirnException | IOException e) {
      world.note(name, "fails with " + e.getClass().getSimpleName());
      if (!Simulation.gaveUp(e)
          && !(e instanceof CommitUnknownException)
          && Stream.of("changed while the statement ran", "another writer has just added one")
              .allMatch(
                  conflict -> ExceptionUtils.findThrowableWithMessage(e, conflict).isEmpty())) {
        throw e;
      }
    }
  }

  /**
   * Which tombstones remain after a rollback depends on expiry, and what an UPDATE makes of a
   * partial update depends on its values. So the model has neither, and only row-level statements
   * beside tombstones.
   */
  private void act() throws IOException {
    if (model.table().history().current().isEmpty()) {
      return;
    }
    if (world.happens(2 * world.crashRate)) {
      world.scheduler.spawn(world.delay(), storage::kill);
    }
    List<ThrowingRunnable<IOException>> choices = new ArrayList<>();
    if (model.rule != ChangeModel.Rule.PARTIAL) {
      choices.addAll(List.of(() -> change(true), () -> change(false), this::merge));
    }
    if (model.rule != ChangeModel.Rule.SEQUENCE) {
      choices.addAll(List.of(this::overwrite, this::deleteByEquality));
      // An ingest job is told how to go on after a rollback when it is submitted, which is not
      // simulated.
      if (world.kind != Simulation.Kind.LEDGER) {
        choices.addAll(List.of(this::rollBack, this::rollBack));
      }
    }
    world.pick(choices).run();
  }

  /** Mostly by a few commits. At times to any snapshot, which may undo an earlier rollback. */
  private void rollBack() throws IOException {
    boolean toAny = world.happens(0.25);
    int steps = 1 + world.random.nextInt(world.random.nextBoolean() ? 1 : 3);
    CommitLoop.commit(
        world.open(model.name, storage),
        attempt -> {
          History history = attempt.base().history();
          List<Snapshot> newestFirst =
              toAny
                  ? history.snapshots().values().stream()
                      .sorted(Comparator.comparingLong(Snapshot::sequenceNumber).reversed())
                      .toList()
                  : history.ancestors(SnapshotRef.MAIN);
          Snapshot target = newestFirst.get(Math.min(steps, newestFirst.size() - 1));
          Refs.move(attempt, SnapshotRef.MAIN, target.snapshotId());
        });
    world.note(name, "rolls back");
  }

  private void change(boolean deletes) throws IOException {
    replaceRows(Statement.Kind.POSITIONS, deletes ? row -> null : SimulatedUser::updated, null);
    world.note(name, deletes ? "deletes rows" : "updates rows");
  }

  /** Its new id is one that other statements may insert too, and that no sink has. */
  private void merge() throws IOException {
    long id = -1L - world.random.nextInt(2);
    boolean isNew = current().rows().stream().noneMatch(row -> row.get(0).equals(id));
    replaceRows(
        Statement.Kind.MERGE,
        row -> (Long) row.get(0) % 2 == 0 ? null : updated(row),
        isNew ? List.of(id, 0L, 9L, 0L) : null);
    world.note(name, "merges rows");
  }

  /** {@code update} gives null for a row to delete, and {@code inserted} may be null. */
  private void replaceRows(Statement.Kind kind, UnaryOperator<List<?>> update, List<?> inserted)
      throws IOException {
    Statement statement = statement(kind, Expression.Constant.TRUE);
    BranchState read = current();
    Set<Object> ids = new HashSet<>();
    read.rows().stream().filter(row -> world.happens(0.4)).forEach(row -> ids.add(row.get(0)));
    Map<String, Positions> positions = new HashMap<>();
    List<List<?>> written = new ArrayList<>();
    for (ChangeModel.Found found : model.read(model.table().history().current().orElseThrow())) {
      if (ids.contains(found.row().get(0))) {
        positions.computeIfAbsent(found.file(), unused -> new Positions()).add(found.position());
        written.add(update.apply(found.row()));
      }
    }
    written.add(inserted);
    written.removeIf(Objects::isNull);
    model.expectStatement(
        name,
        (state, snapshotId) -> {
          state.update(read, row -> ids.contains(row.get(0)), update);
          if (inserted != null) {
            state.insert(inserted, snapshotId);
          }
        });
    commit(
        statement,
        new StatementOutput(
            model.writePlain(written, ChangeModel.STATEMENT, 0),
            positions,
            RowDelta.writeDeletes(world.open(model.name, storage), statement, positions)));
  }

  private static List<?> updated(List<?> old) {
    return List.of(old.get(0), 2L, old.get(2), (Long) old.get(3) + 10_000);
  }

  /** Of the whole table, or of one value of a column that is not the key. */
  private void overwrite() throws IOException {
    long part = world.random.nextInt(2);
    boolean isWhole = world.happens(0.3);
    Expression filter =
        isWhole ? Expression.Constant.TRUE : Predicate.of(2, Predicate.Operator.IN, part);
    Statement statement =
        !isWhole && model.partitioning.equals("part") && world.random.nextBoolean()
            ? statement(Statement.Kind.OVERWRITE_PARTITIONS, Expression.Constant.TRUE)
            : statement(Statement.Kind.OVERWRITE, filter);
    List<List<?>> rows = List.of(List.of(world.random.nextLong(ChangeModel.KEYS), part, 0L, -1L));
    BranchState read = current();
    model.expectStatement(
        name,
        (state, snapshotId) ->
            state.overwrite(
                read, row -> isWhole || Objects.equals(row.get(1), part), rows, snapshotId));
    commit(
        statement,
        new StatementOutput(model.writeInserts(rows), Map.of(), DeleteWriter.Result.NONE));
    world.note(name, "overwrites rows");
  }

  /** Like any equality delete, it reaches only the partition of its file. */
  private void deleteByEquality() throws IOException {
    List<List<?>> rows = current().rows();
    if (rows.isEmpty()) {
      return;
    }
    List<?> target = world.pick(rows);
    boolean isByPart = model.partitioning.equals("part");
    model.expectStatement(
        name,
        (state, snapshotId) ->
            state.delete(
                row ->
                    row.get(0).equals(target.get(0))
                        && (!isByPart || Objects.equals(row.get(1), target.get(1)))));
    OtherEngine.deleteByEquality(
        world.open(model.name, storage),
        model.writePlain(List.of(target), "other", 0).dataFiles().get(0),
        Map.of(ChangeModel.STATEMENT, name));
    world.note(name, "deletes by equality");
  }

  private BranchState current() {
    return model.stateAt(model.table().history().current().orElseThrow().snapshotId());
  }

  private Statement statement(Statement.Kind kind, Expression filter) {
    return Statement.of(
        kind,
        model.table(),
        SnapshotRef.MAIN,
        filter,
        List.of(),
        Map.of(ChangeModel.STATEMENT, name));
  }

  private void commit(Statement statement, StatementOutput output) throws IOException {
    world.scheduler.pause(world.delay());
    RowDelta.commit(world.open(model.name, storage), statement, output, Model.RESOURCES);
  }
}
