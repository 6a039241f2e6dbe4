package dev.firn.internal.ingest.ledger;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.retry.Backoff;
import dev.firn.internal.table.retry.RetryPolicy;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.NoSuchFileException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where one job writes, and so where it finds out how far it has come.
 *
 * @param job tells it from other jobs that write to the table
 */
public record IngestTables(
    String job,
    TableAddress address,
    String uuid,
    RetryPolicy retries,
    @Nullable Quarantine quarantine)
    implements Serializable {
  /** The name under which a table records how far replays have come. */
  public static final String REPLAY_JOB = "replay";

  public SinkId sink() {
    return sink(job);
  }

  static SinkId sink(String job) {
    return new SinkId("ingest-" + job, SnapshotRef.MAIN);
  }

  public boolean isOwn(Snapshot snapshot) {
    return sink().name().equals(snapshot.summary().get("firn.sink-id"));
  }

  SinkId sinkOfQuarantine() {
    return sinkOfQuarantine(job, uuid);
  }

  static SinkId sinkOfQuarantine(String job, String uuid) {
    return new SinkId("ingest-" + job + "-" + uuid, SnapshotRef.MAIN);
  }

  /** The same job in one of its many tables, where this is its ledger. */
  public IngestTables forTable(TableAddress table, String tableUuid) {
    return new IngestTables(job, table, tableUuid, retries, quarantine);
  }

  public IngestTables forReplay() {
    return new IngestTables(REPLAY_JOB, address, uuid, retries, quarantine);
  }

  /** Whether the table has only replays under this name, which a user may give a job too. */
  public boolean isReplay(TableMetadata main) {
    return Offsets.read(main, job).filter(this::isReplay).isPresent();
  }

  private boolean isReplay(Offsets offsets) {
    return job.equals(REPLAY_JOB) && offsets.positions().keySet().stream().allMatch(Log::isReplay);
  }

  public Table open() throws IOException {
    return open(address, uuid);
  }

  public Table open(Quarantine table) throws IOException {
    return open(table.address(), table.uuid());
  }

  /**
   * What every start does before it reads: finishes the last commit, and returns where to go on.
   */
  public Map<Log, Position> resume() throws IOException {
    return resume(open());
  }

  /** The same with the job's table, which has just been loaded. */
  public Map<Log, Position> resume(Table main) throws IOException {
    Optional<Offsets> offsets = Offsets.read(main.metadata(), job);
    if (offsets.isPresent() && isRolledBack(main, offsets.get())) {
      throw rolledBack(offsets.get());
    }
    if (!hasPendingTables(main)) {
      settle(main);
    }
    return Offsets.positionsOf(offsets);
  }

  /** Refuses offsets that a rollback has left ahead of the rows. */
  Optional<Offsets> offsets(TableMetadata main) {
    Optional<Offsets> offsets = Offsets.read(main, job);
    if (offsets.isPresent()
        && Rollbacks.isRolledBack(main, offsets.get().stamp(), SnapshotRef.MAIN)) {
      throw rolledBack(offsets.get());
    }
    return offsets;
  }

  public Backoff backoff() {
    return new Backoff(retries, () -> {});
  }

  /** For a start, when an expiry may have left the only traces in earlier metadata files. */
  boolean isRolledBack(Table main, Offsets offsets) throws IOException {
    return backoff()
        .retry(
            "reading the history of " + address,
            () ->
                Rollbacks.isRolledBack(
                    main.storageForCommits(), main.metadata(), offsets.stamp(), SnapshotRef.MAIN));
  }

  /** Whether a rollback has removed this job's last commit. */
  public boolean isRolledBack(Table main) throws IOException {
    Optional<Offsets> offsets = Offsets.read(main.metadata(), job);
    return offsets.isPresent() && isRolledBack(main, offsets.get());
  }

  /** Whether a rollback has removed the last commit of a replay. */
  public boolean hasLostReplay(Table main) throws IOException {
    return forReplay().isReplay(main.metadata()) && forReplay().isRolledBack(main);
  }

  Refusal rolledBack(Offsets offsets) {
    if (isReplay(offsets)) {
      return new Refusal(address + " has been rolled back during this replay. Run it again");
    }
    long snapshotId = offsets.stamp().snapshotId();
    return new Refusal(
        "Refusing to write to "
            + address
            + ": it has been rolled back past snapshot "
            + snapshotId
            + ", which this job committed. Undo the rollback, read the removed records again with --accept-replay "
            + snapshotId
            + ", or continue without them with --accept-skip "
            + snapshotId);
  }

  /**
   * Whether this is a ledger whose tables still lack rows. Its quarantine must wait for them, or a
   * replayed record could be overwritten by an older change of its key.
   */
  boolean hasPendingTables(Table main) throws IOException {
    Optional<PendingTables.Pointer> newest = PendingTables.Pointer.read(main.metadata());
    return newest.isPresent()
        && backoff()
            .retry(
                "looking for " + newest.get().file(),
                () -> newest.get().isPending(main.storageForCommits()));
  }

  /** Refuses a replay while a recovery has left the quarantine ahead of this ledger's tables. */
  public void refuseEarlyBadRecords(Table ledger, TableMetadata badRecords) throws IOException {
    Optional<BatchId> received =
        SinkProgress.read(badRecords, sinkOfQuarantine()).map(SinkProgress::batch);
    if (received.equals(
            PendingTables.Pointer.read(ledger.metadata()).map(PendingTables.Pointer::id))
        && hasPendingTables(ledger)) {
      throw new Refusal(
          "Refusing to replay, since the tables of "
              + address
              + " lack older changes than some bad records. Start the job, which commits them, and replay then");
    }
  }

  /**
   * Gives the quarantine the files that the main table, as last loaded, lists as pending for it.
   */
  public void settle(Table main) throws IOException {
    PendingQuarantine pending = PendingQuarantine.read(main.metadata(), job).orElse(null);
    if (pending == null) {
      return;
    }
    if (quarantine == null || !quarantine.uuid().equalsIgnoreCase(pending.tableUuid())) {
      throw cannotSettle(
          main,
          pending,
          "this job does not have that table as its quarantine. Run it once with that one");
    }
    try {
      quarantine.receive(
          open(quarantine), sinkOfQuarantine(), pending, () -> pending.isIn(main.refresh(), job));
    } catch (NoSuchFileException e) {
      throw cannotSettle(main, pending, e.getFile() + " is gone. Put it back");
    }
    pending.clear(main, job);
  }

  private Refusal cannotSettle(Table main, PendingQuarantine pending, String reason) {
    long snapshotId =
        Offsets.read(main.metadata(), job).map(Offsets::stamp).orElse(pending.stamp()).snapshotId();
    return new Refusal(
        "Refusing to write to "
            + address
            + ": "
            + pending.records()
            + " records are still to be committed to the quarantine "
            + pending.table()
            + ", and "
            + reason
            + ", or discard them with --accept-loss "
            + snapshotId);
  }

  private Table open(TableAddress table, String expectedUuid) throws IOException {
    Table opened = backoff().retry("loading " + table, table::open);
    try {
      return opened.requireUuid(expectedUuid);
    } catch (FirnException e) {
      throw new Refusal(e.getMessage() + ". Submit the job again");
    }
  }
}
