package dev.firn.internal.table.commit;

import dev.firn.internal.table.catalog.CommitConflictException;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.retry.Backoff;
import dev.firn.internal.table.retry.RetryPolicy;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;

/**
 * Commits an operation optimistically.
 *
 * <ol>
 *   <li>Load the table. If it holds a snapshot of an earlier attempt, that attempt succeeded.
 *   <li>Let the operation check that very version and prepare its change against it.
 *   <li>Hand the commit to the catalog, guarded by the refs that the operation saw.
 *   <li>After a conflict, delete the attempt's manifests. After an unknown outcome, delete nothing:
 *       the request may still be under way, and the guards let only one of the attempts land.
 *   <li>Back off and start again, also when the catalog or the store did not answer.
 * </ol>
 */
public final class CommitLoop {

  private final Table table;
  private final Operation operation;
  private final List<Attempt> inDoubt = new ArrayList<>();

  private ManifestEdit edit = new ManifestEdit();

  private CommitLoop(Table table, Operation operation) {
    this.table = table;
    this.operation = operation;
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

  /** The same, {@link Backoff#impatient}. */
  public static TableMetadata commitSoon(Table table, Operation operation) throws IOException {
    return commit(table, Backoff.impatient(table.metadata().properties()), operation);
  }

  /** The same, retrying in another way than the table's properties say. */
  public static TableMetadata commit(Table table, Backoff backoff, Operation operation)
      throws IOException {
    CommitLoop loop = new CommitLoop(table, operation);
    try {
      return backoff.retry("a commit to " + table, loop::lookAndAttempt);
    } catch (IOException | RuntimeException e) {
      loop.edit.deleteFiles(table.storageForCommits(), false);
      if (loop.inDoubt.isEmpty() || e instanceof CommitUnknownException) {
        throw e;
      }
      throw new CommitUnknownException(
          "A commit to " + table + " may have been applied: " + e.getMessage(), e);
    }
  }

  private TableMetadata lookAndAttempt() throws IOException {
    TableMetadata base = table.refresh();
    if (inDoubt.stream().noneMatch(attempt -> attempt.landedIn(base))) {
      return attempt(base);
    }
    edit.deleteFiles(table.storageForCommits(), false);
    return base;
  }

  private TableMetadata attempt(TableMetadata base) throws IOException {
    table.checkWritable();
    Attempt attempt = new Attempt(table.storageForCommits(), table.ownManifests(), base, edit);
    try {
      prepare(attempt);
      TableMetadata result = attempt.isEmpty() ? base : table.commit(attempt.toCommit());
      attempt.deleteUnusedFiles();
      return result;
    } catch (CommitUnknownException e) {
      inDoubt.add(attempt);
      attempt.deleteUnusedFiles();
      // Its snapshot id may be taken now, even if that snapshot expires before the next look.
      edit = new ManifestEdit();
      throw e;
    } catch (IOException | RuntimeException e) {
      attempt.deleteFiles();
      throw e;
    }
  }

  private void prepare(Attempt attempt) throws IOException {
    try {
      operation.prepare(attempt);
    } catch (NoSuchFileException e) {
      // Expiry deletes the files of a base that others have overtaken.
      if (table.refresh().history().equals(attempt.base().history())) {
        throw e;
      }
      throw new CommitConflictException(
          e.getFile() + " expired while the commit was being prepared");
    }
  }
}
