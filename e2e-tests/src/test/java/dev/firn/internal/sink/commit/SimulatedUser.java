package dev.firn.internal.sink.commit;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.statement.RowDelta;
import dev.firn.internal.data.statement.Statement;
import dev.firn.internal.data.statement.StatementOutput;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.PartitionedWriter;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.evolution.Refs;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.ExceptionUtils;

/** A DELETE, an UPDATE or a rollback of a table with a key, while its sinks go on. */
final class SimulatedUser {
  private final Simulation world;
  private final UpsertModel model;
  private final String name;
  private final UnreliableStorage storage;

  private SimulatedUser(Simulation world, UpsertModel model, String name) {
    this.world = world;
    this.model = model;
    this.name = name;
    storage = new UnreliableStorage(world, name);
  }

  static void actOnce(Simulation world, UpsertModel model, String name) throws IOException {
    try {
      new SimulatedUser(world, model, name).act();
    } catch (FirnException | IOException e) {
      world.note(name, "fails with " + e.getClass().getSimpleName());
      if (!Simulation.gaveUp(e)
          && !(e instanceof CommitUnknownException)
          && ExceptionUtils.findThrowableWithMessage(e, "changed while the statement ran")
              .isEmpty()) {
        throw e;
      }
    }
  }

  /**
   * What a rollback leaves of tombstones depends on expiry, and what a statement makes of a partial
   * update depends on its values, so the model has neither.
   */
  private void act() throws IOException {
    if (model.table().history().current().isEmpty()) {
      return;
    }
    if (world.happens(2 * world.crashRate)) {
      world.scheduler.spawn(world.delay(), storage::kill);
    }
    if (model.rule == UpsertModel.Rule.PARTIAL
        || (model.rule == UpsertModel.Rule.LAST_WINS && world.happens(0.4))) {
      // An ingest job is told how to go on after a rollback when it is submitted, which is not
      // simulated.
      if (world.kind != Simulation.Kind.LEDGER) {
        rollBack();
      }
    } else {
      change(world.random.nextBoolean());
    }
  }

  private void rollBack() throws IOException {
    int steps = 1 + world.random.nextInt(world.random.nextBoolean() ? 1 : 3);
    CommitLoop.commit(
        world.open(model.name, storage),
        attempt -> {
          List<Snapshot> ancestors = attempt.base().history().ancestors(SnapshotRef.MAIN);
          Snapshot target = ancestors.get(Math.min(steps, ancestors.size() - 1));
          Refs.move(attempt, SnapshotRef.MAIN, target.snapshotId());
        });
    world.note(name, "rolls back");
  }

  private void change(boolean deletes) throws IOException {
    TableMetadata version = model.table();
    Snapshot read = version.history().current().orElseThrow();
    Statement statement =
        Statement.of(
            Statement.Kind.POSITIONS,
            version,
            SnapshotRef.MAIN,
            Expression.Constant.TRUE,
            List.of(),
            Map.of(UpsertModel.STATEMENT, name));
    Map<String, Positions> positions = new HashMap<>();
    Map<Long, List<?>> targets = new HashMap<>();
    StructVector updated = new StructVector(UpsertModel.SCHEMA.fields());
    for (UpsertModel.Found found : model.read(read)) {
      if (world.happens(0.4)) {
        List<?> old = found.row();
        List<?> row = List.of(old.get(0), 2L, old.get(2), (Long) old.get(3) + 10_000);
        positions.computeIfAbsent(found.file(), unused -> new Positions()).add(found.position());
        targets.put((Long) old.get(0), deletes ? null : row);
        if (!deletes) {
          BoxedValues.append(updated, UpsertModel.SCHEMA.struct(), row);
        }
      }
    }
    model.expectStatement(name, read.snapshotId(), targets);
    WrittenFiles files = write(updated, version);

    StatementOutput output =
        new StatementOutput(
            files,
            positions,
            RowDelta.writeDeletes(world.open(model.name, storage), statement, positions));
    world.scheduler.pause(world.delay());
    RowDelta.commit(world.open(model.name, storage), statement, output, Model.RESOURCES);
    world.note(name, deletes ? "deletes rows" : "updates rows");
  }

  private WrittenFiles write(StructVector rows, TableMetadata version) throws IOException {
    if (rows.size() == 0) {
      return WrittenFiles.EMPTY;
    }
    try (PartitionedWriter writer =
        new PartitionedWriter(
            world.store,
            WriteTarget.of(version, Map.of()),
            () -> DataFileNames.next(version.uuid(), "statement", 0),
            Model.RESOURCES)) {
      writer.write(rows);
      return new WrittenFiles(writer.flush(), List.of());
    }
  }
}
