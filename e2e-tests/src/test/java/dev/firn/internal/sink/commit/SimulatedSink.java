package dev.firn.internal.sink.commit;

import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.sink.plan.CommitSettings;
import dev.firn.internal.sink.plan.DynamicPlan;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.SinkProgress;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.util.ExceptionUtils;

/**
 * Flink's side of a sink for one table or for many: a source that replays, checkpoints that
 * overlap, abort or go unannounced, and failovers that may leave the old committer running. It
 * makes the calls that {@link CommitOperator} makes.
 */
final class SimulatedSink implements SimulatedJob {
  private record Checkpoint(long id, int position, SinkState state) {}

  private final Simulation world;
  private final JobInput input;
  private final boolean isForManyTables;
  private final boolean takesCheckpoints;
  private final List<Checkpoint> completed = new ArrayList<>();

  /** By table, the option that the user sets after a rollback has been refused, and leaves in. */
  private final Map<String, Map<String, String>> acceptedReplays = new HashMap<>();

  /** Whether a job with another owner id has been started from state without the newest files. */
  private boolean wasSuperseded;

  private long lastCheckpointId;
  private int graphs;
  private int runs;
  private Run run;

  SimulatedSink(
      Simulation world, JobInput input, boolean isForManyTables, boolean takesCheckpoints) {
    this.world = world;
    this.input = input;
    this.isForManyTables = isForManyTables;
    this.takesCheckpoints = takesCheckpoints;
  }

  @Override
  public boolean isFinished() {
    return run != null && run.finished;
  }

  @Override
  public void step() throws IOException {
    if (run == null || run.process.hasFailed() || world.happens(world.crashRate)) {
      restart();
    } else if (!completed.isEmpty() && world.happens(world.crashRate / 2)) {
      restoreByMistake(world.pick(completed));
    } else if (run.process.task.isIdle()) {
      run.step();
    }
  }

  private void restart() {
    if (run != null) {
      run.process.abandon(input);
    }
    Checkpoint newest = completed.isEmpty() ? null : completed.get(completed.size() - 1);
    if (newest != null && world.random.nextBoolean()) {
      // Submitted anew, it has another owner id, and uses the ids of lost checkpoints again.
      graphs++;
      lastCheckpointId = newest.id();
    }
    run = new Run(newest, acceptedReplays);
    run.process.task.start(run::start);
  }

  /** Somebody starts a second job from a checkpoint that may be an old one. */
  private void restoreByMistake(Checkpoint checkpoint) {
    Run mistake = new Run(checkpoint, Map.of());
    wasSuperseded |=
        graphs > 0 && checkpoint.position() < completed.get(completed.size() - 1).position();
    List<Model> ahead = input.tablesPast(checkpoint.position());
    mistake.process.task.start(
        () -> {
          mistake.start();
          if (!ahead.isEmpty()) {
            if (isForManyTables) {
              mistake.open(world.pick(ahead));
            }
            throw new AssertionError(
                mistake.process.name + " went on from state older than the table");
          }
        });
  }

  /** One life of the committer. */
  private final class Run {
    final SimulatedProcess process =
        new SimulatedProcess(world, input.name + "/" + ++runs, this::hasCause);
    final DynamicPlan plan;
    final Checkpoint restored;
    final List<Checkpoint> underWay = new ArrayList<>();
    CommitContext context;
    CommitTables tables;
    Checkpoint announced;
    Checkpoint committed;
    long firstCheckpointAfterEnd = Long.MAX_VALUE;
    int position;
    boolean finished;

    Run(Checkpoint restored, Map<String, Map<String, String>> tableOptions) {
      this.restored = restored;
      position = restored == null ? 0 : restored.position();
      plan =
          new DynamicPlan(
              world.catalog,
              input.name + graphs,
              input.sinkOptions(),
              tableOptions,
              Map.of(),
              world.tables.size(),
              0,
              false,
              Set.of());
    }

    void start() throws IOException {
      context =
          process.context(
              takesCheckpoints,
              restored == null
                  ? Optional.empty()
                  : Optional.of(SinkState.fromBytes(restored.state().toBytes())));
      tables = isForManyTables ? manyTables() : oneTable(world.tables.get(0));
      world.closeAtEnd(tables.committers);
      tables.recover();
      input.acknowledge(position);
    }

    CommitTables manyTables() {
      return new OnDemandTables(plan, context, table -> Optional.of(process.open(table)));
    }

    CommitTables oneTable(Model table) throws IOException {
      TableMetadata metadata = table.table();
      return new TwoPhaseCommit(
              plan.optionsOf(table.name)
                  .plan(process.loader(table.name), metadata, metadata.schema())
                  .ownedBy(plan.ownerId()))
          .open(context);
    }

    /** A sink for many tables first looks at a table when a result names it. */
    void open(Model table) throws IOException {
      tables.add(
          table.name,
          new WriteResult(
              table.table().uuid(), 0, 0, 0, 0, WrittenFiles.EMPTY, EventTimes.NONE, Map.of()));
      tables.openForCheckpoint();
    }

    void step() throws IOException {
      int choice = world.random.nextInt(3);
      if (position < input.size && (choice == 0 || !takesCheckpoints)) {
        write();
      } else if (!takesCheckpoints) {
        if (announced == null) {
          process.task.start(this::endWithoutCheckpoint);
        }
      } else if (underWay.isEmpty() || (choice == 1 && underWay.size() < 3)) {
        long id = ++lastCheckpointId;
        process.task.start(() -> takeCheckpoint(id));
      } else {
        settle(world.pick(underWay));
      }
      if (process.commitThread.isIdle() && !Objects.equals(announced, committed)) {
        Checkpoint due = announced;
        process.commitThread.start(() -> commit(due));
      }
    }

    void write() throws IOException {
      int to = Math.min(input.size, position + 1 + world.random.nextInt(2 + world.tables.size()));
      input
          .write(position, to, plan.ownerId(), lastCheckpointId + 1)
          .forEach(
              (expected, result) -> {
                String table = expected.model.name;
                // As in a savepoint that has lain for long. A sink is registered with the tables
                // that it has open, and only a zombie of an earlier job graph can undo that.
                if (takesCheckpoints && graphs == 0 && tables.committers.names().contains(table)) {
                  result
                      .files()
                      .locations()
                      .forEach(file -> world.store.age(file, Duration.ofDays(2)));
                }
                tables.add(table, result);
              });
      process.note("writes up to record " + to);
      position = to;
    }

    void takeCheckpoint(long id) throws IOException {
      if (position == input.size && firstCheckpointAfterEnd == Long.MAX_VALUE) {
        tables.openForEndOfInput();
        tables.committers.endOfInput();
        firstCheckpointAfterEnd = id;
      }
      int wereOpen = tables.committers.names().size();
      tables.openForCheckpoint();
      if (!completed.isEmpty() && tables.committers.names().size() > wereOpen) {
        process.note("opens a table late");
      }
      tables.committers.closeBatch(id, JobInput.watermarkAt(position));
      process.note("takes checkpoint " + id);
      underWay.add(new Checkpoint(id, position, tables.state()));
    }

    void settle(Checkpoint checkpoint) {
      underWay.remove(checkpoint);
      if (world.random.nextInt(5) == 0) {
        process.note("aborts checkpoint " + checkpoint.id());
        return;
      }
      process.note("completes checkpoint " + checkpoint.id());
      underWay.removeIf(earlier -> earlier.id() < checkpoint.id());
      completed.add(checkpoint);
      input.allowCommitAt(checkpoint.position());
      if (world.random.nextInt(5) != 0) {
        announced = checkpoint;
      }
    }

    void endWithoutCheckpoint() throws IOException {
      tables.openForEndOfInput();
      tables.committers.endWithoutCheckpoint(context::jobRunId);
      input.allowCommitAt(position);
      announced = new Checkpoint(BatchId.END_OF_INPUT, position, null);
    }

    void commit(Checkpoint checkpoint) throws IOException {
      tables.committers.commitUpTo(checkpoint.id());
      input.acknowledge(checkpoint.position());
      committed = checkpoint;
      finished = checkpoint.id() >= firstCheckpointAfterEnd;
    }

    /**
     * A run that has been replaced may be refused. The current one may only be after a rollback, or
     * after older state has taken the place of its own.
     */
    boolean hasCause(Exception failure) {
      boolean refused =
          ExceptionUtils.findThrowable(failure, StateMismatchException.class).isPresent();
      boolean lacksFiles =
          ExceptionUtils.findThrowable(failure, NoSuchFileException.class).isPresent();
      if (refused) {
        process.note("is refused");
      }
      if ((refused || lacksFiles) && input.tables.stream().anyMatch(table -> table.wasRolledBack)) {
        if (run == this) {
          answerRollback(lacksFiles);
        }
        return true;
      }
      if (lacksFiles
          && wasSuperseded
          && hasLaterOwnerRegistered()
          && ExceptionUtils.findThrowableWithMessage(failure, "-" + input.name + "0-")
              .isPresent()) {
        // The aged files of the first owner were orphans once the job from older state had
        // registered.
        process.note("is given up");
        finished = true;
        return true;
      }
      return refused && run != this;
    }

    boolean hasLaterOwnerRegistered() {
      return world.tables.stream()
          .flatMap(table -> table.owners.stream())
          .anyMatch(owner -> owner.startsWith(input.name) && !owner.equals(input.name + 0));
    }

    /** What a rollback took out may have expired, and a batch job has no state to go on from. */
    void answerRollback(boolean lacksFiles) {
      if (lacksFiles || !takesCheckpoints) {
        process.note("is given up");
        finished = true;
        return;
      }
      process.note("accepts a replay");
      SinkState state = tables.state();
      for (Model.Expectation expected : input.tables) {
        if (expected.wasRolledBack) {
          Model table = expected.model;
          CommitterState ofTable =
              isForManyTables ? state.tables().get(table.name) : state.onlyTable();
          Model.require(
              ofTable != null,
              process.name + " was refused without cause: its state lacks " + table.name);
          long snapshotId =
              SinkProgress.read(table.table(), ofTable.sink()).orElseThrow().stamp().snapshotId();
          acceptedReplays.put(
              table.name, Map.of(CommitSettings.ACCEPT_REPLAY, String.valueOf(snapshotId)));
        }
      }
    }
  }
}
