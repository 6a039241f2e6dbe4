package dev.firn.internal.table.commit;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.CommitConflictException;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.retry.Backoff;
import dev.firn.internal.table.retry.RetryPolicy;
import dev.firn.internal.table.storage.ReadFailure;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Commits an operation optimistically.
 *
 * <ol>
 *   <li>Load the table. If it holds a snapshot of an earlier attempt, that attempt succeeded.
 *   <li>Let the operation check that very version and prepare its change against it.
 *   <li>Hand the commit to the catalog, guarded by the refs that the operation saw.
 *   <li>After a conflict, delete the attempt's manifests. After an unknown outcome, delete nothing:
 *       the request may still be under way, and the guards let only one of the attempts land.
 *   <li>Back off and start again, also when the catalog or the store did not answer. A slow commit
 *       that keeps losing claims a {@link CommitTurn}.
 * </ol>
 */
public final class CommitLoop {

  private final Table table;
  private final Operation operation;
  private final List<Attempt> inDoubt = new ArrayList<>();

  private final CommitTurn turn;
  private ManifestEdit edit = new ManifestEdit();

  CommitLoop(Table table, Operation operation) {
    this.table = table;
    this.operation = operation;
    turn = new CommitTurn(table);
  }

  /**
   * Returns a version of the table that includes the change.
   *
   * @throws CommitUnknownException if the change may have been applied; otherwise it was not
   */
  public static TableMetadata commit(Table table, Operation operation) throws IOException {
    return commit(
        table, new Backoff(RetryPolicy.of(table.metadata().properties()), () -> {}), operation);
  }

  /**
   * Like {@link #commit(Table, Operation)}, with the short retries of {@link Backoff#impatient}.
   */
  public static TableMetadata commitSoon(Table table, Operation operation) throws IOException {
    return commit(table, Backoff.impatient(table.metadata().properties()), operation);
  }

  /** The same, retrying in another way than the table's properties say. */
  public static TableMetadata commit(Table table, Backoff backoff, Operation operation)
      throws IOException {
    CommitLoop loop = new CommitLoop(table, operation);
    try {
      return backoff.retry("a commit to " + table, loop::attemptInTurn);
    } catch (IOException | RuntimeException e) {
      loop.giveUp();
      if (!loop.isInDoubt() || e instanceof CommitUnknownException) {
        throw e;
      }
      throw new CommitUnknownException(
          "A commit to " + table + " may have been applied: " + e.getMessage(), e);
    } finally {
      loop.turn.release();
    }
  }

  /**
   * Waits for at most one turn of another committer, so that a series of turns cannot starve a
   * sink.
   */
  private TableMetadata attemptInTurn() throws IOException {
    turn.claimIfStarving();
    boolean yieldsTurn = true;
    while (true) {
      long startNanos = System.nanoTime();
      try {
        Optional<TableMetadata> result = refreshAndAttempt(yieldsTurn);
        if (result.isPresent()) {
          return result.get();
        }
        turn.await();
        yieldsTurn = false;
      } catch (CommitConflictException e) {
        if (!turn.lose(Duration.ofNanos(System.nanoTime() - startNanos))) {
          throw e;
        }
      }
    }
  }

  /** Empty if the attempt was dropped because another committer has the turn. */
  private Optional<TableMetadata> refreshAndAttempt(boolean yieldsTurn) throws IOException {
    TableMetadata base = table.refresh();
    return hasLandedIn(base) ? Optional.of(base) : attempt(base, yieldsTurn);
  }

  private Optional<TableMetadata> attempt(TableMetadata base, boolean yieldsTurn)
      throws IOException {
    Attempt attempt = prepareOn(base);
    try {
      // Only a snapshot can overtake the commit whose turn it is.
      if (attempt.result().history().lastSequenceNumber() > base.history().lastSequenceNumber()) {
        if (yieldsTurn && turn.isTaken()) {
          attempt.deleteFiles();
          return Optional.empty();
        }
        turn.endWith(attempt);
      }
      TableMetadata result = attempt.isEmpty() ? base : table.commit(attempt.toCommit());
      attempt.deleteUnusedFiles();
      return Optional.of(result);
    } catch (IOException | RuntimeException e) {
      abandon(attempt, e);
      throw e;
    }
  }

  CommitTurn turn() {
    return turn;
  }

  boolean isInDoubt() {
    return !inDoubt.isEmpty();
  }

  /** Whether this version holds an attempt whose outcome was unknown, which ends the commit. */
  boolean hasLandedIn(TableMetadata version) {
    if (inDoubt.stream().noneMatch(attempt -> attempt.landedIn(version))) {
      return false;
    }
    giveUp();
    return true;
  }

  Attempt prepareOn(TableMetadata base) throws IOException {
    table.checkWritable();
    boolean mayRepeat = inDoubt.stream().anyMatch(earlier -> earlier.mayHaveExpiredIn(base));
    Attempt attempt =
        new Attempt(table.storageForCommits(), table.ownManifests(), base, edit, mayRepeat);
    try {
      prepare(attempt);
      return attempt;
    } catch (IOException | RuntimeException e) {
      abandon(attempt, e);
      throw e;
    }
  }

  void abandon(Attempt attempt, Exception failure) {
    if (failure instanceof CommitUnknownException) {
      inDoubt.add(attempt);
      attempt.deleteUnusedFiles();
      // Its snapshot id may be taken now, even if that snapshot expires before the next look.
      edit = new ManifestEdit();
    } else {
      attempt.deleteFiles();
    }
  }

  /** Deletes what was kept for a further attempt. */
  void giveUp() {
    edit.deleteFiles(table.storageForCommits(), false);
  }

  private void prepare(Attempt attempt) throws IOException {
    try {
      operation.prepare(attempt);
    } catch (NoSuchFileException | FirnException e) {
      // Expiry deletes the files of a base that others have overtaken.
      NoSuchFileException missing = ReadFailure.missingFile(e).orElse(null);
      if (missing == null || table.refresh().history().equals(attempt.base().history())) {
        throw e;
      }
      throw new CommitConflictException(
          missing.getFile() + " expired while the commit was being prepared");
    }
  }
}
