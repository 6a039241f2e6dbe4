package dev.firn.internal.data.statement;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.DeleteWriter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.upsert.UpsertResolver;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.BranchTombstones;
import dev.firn.internal.table.storage.ReadFailure;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The attempts at a statement's commit, each of which deletes its targets where they are then. */
final class StatementCommit implements Operation {
  private static final String STATEMENT_ID = "firn.statement-id";

  /** The data files that go for having no row left, and those whose own delete files go. */
  private record Removed(Set<String> emptied, Set<String> superseded) {}

  private final Storage storage;
  private final Statement statement;
  private final Optional<RowScope> scope;
  private final List<DataFile> added;
  private final RowsToDelete targets;
  private final InsertCheck inserts;
  private final WrittenDeletes deletes;
  private final UpsertResolver upserts;
  private final ConcurrentCommits concurrent;
  private final Set<String> unused = new HashSet<>();
  private @Nullable Removed removed;
  private @Nullable DataFileRemoval removal;

  /** {@code scope} has the rows that an overwrite replaces. */
  StatementCommit(
      Storage storage,
      Statement statement,
      Optional<RowScope> scope,
      List<DataFile> added,
      RowsToDelete targets,
      InsertCheck inserts,
      WrittenDeletes deletes,
      UpsertResolver upserts) {
    this.storage = storage;
    this.statement = statement;
    this.scope = scope;
    this.added = added;
    this.targets = targets;
    this.inserts = inserts;
    this.deletes = deletes;
    this.upserts = upserts;
    concurrent = new ConcurrentCommits(statement);
    added.forEach(file -> unused.add(file.location()));
    unused.addAll(deletes.locations());
  }

  static boolean isIn(TableMetadata version, Statement statement) {
    return version.history().snapshots().values().stream()
        .anyMatch(snapshot -> statement.id().equals(snapshot.summary().get(STATEMENT_ID)));
  }

  static void checkDefinition(TableMetadata version, Statement statement) {
    if (!statement.definedAs().stream().allMatch(id -> id.holdsIn(version))
        || version.formatVersion() != statement.formatVersion()) {
      throw new StatementConflictException(
          version, "its schema, partitioning, sort order or format version has changed");
    }
  }

  /** The statement's files that no attempt has listed. */
  Set<String> unusedFiles() {
    return unused;
  }

  @Override
  public void prepare(Attempt attempt) throws IOException {
    if (isIn(attempt.base(), statement)) {
      // Another run of the job may have committed any of the files.
      unused.clear();
      return;
    }
    attempt.requireNoExpiredAttempt();
    checkDefinition(attempt.base(), statement);
    Map<String, FileRows> rows = catchUp(attempt.base());
    attempt.redefine(statement.definition());
    addSnapshot(attempt, rows);
    if (statement.replacesAllRows()) {
      BranchTombstones.forget(attempt, statement.branch());
    }
  }

  /** Adds none if the statement changes nothing. */
  private void addSnapshot(Attempt attempt, Map<String, FileRows> rows) throws IOException {
    DeleteWriter.Result result = deletes.forAttempt(attempt, rows.values());
    remove(attempt, rows, result.emptied());
    List<DataFile> kept =
        added.stream().filter(file -> !result.emptied().contains(file.location())).toList();
    if (statement.kind() != Statement.Kind.CREATE
        && kept.isEmpty()
        && result.files().isEmpty()
        && attempt.edit().removed().isEmpty()) {
      return;
    }
    FileChanges changes = FileChanges.of(kept, result.files(), attempt.edit());
    Map<String, String> summary = new HashMap<>(statement.summary());
    summary.put(STATEMENT_ID, statement.id());
    if (isMerge() || (statement.kind() == Statement.Kind.POSITIONS && added.isEmpty())) {
      Map<String, Positions> stored = new HashMap<>(FileRows.positions(rows.values()));
      added.forEach(file -> stored.remove(file.location()));
      upserts.publishDelete(attempt, storage, stored, changes, summary);
    } else {
      attempt.addSnapshot(statement.branch(), changes, summary);
    }
    kept.forEach(file -> unused.remove(file.location()));
    result.locations().forEach(unused::remove);
  }

  private boolean isMerge() {
    return statement.kind() == Statement.Kind.MERGE;
  }

  private Map<String, FileRows> catchUp(TableMetadata table) throws IOException {
    List<Snapshot> since =
        scope.isEmpty() && deletes.isEmpty() && !isMerge() ? List.of() : concurrent.in(table);
    if (scope.isPresent()) {
      for (Snapshot snapshot : since) {
        ConcurrentCommits.refuseChangesIn(scope.get(), storage, table, snapshot);
      }
    }
    try {
      Map<String, FileRows> rows = targets.in(table, since);
      // The targets have moved on, and must not see these snapshots again if the attempt fails now.
      concurrent.settled(since);
      if (isMerge()) {
        inserts.check(table, since, rows);
      }
      return rows;
    } catch (NoSuchFileException | FirnException e) {
      NoSuchFileException gone = ReadFailure.missingFile(e).orElse(null);
      // An overwrite reads only the base, and the commit loop tries again with a newer one.
      if (gone == null || scope.isPresent()) {
        throw e;
      }
      throw new StatementConflictException(table, gone);
    }
  }

  /** The manifests of one attempt serve the next, unless other files are to go. */
  private void remove(Attempt attempt, Map<String, FileRows> rows, Set<String> emptied)
      throws IOException {
    Removed now = new Removed(emptied, rows.keySet());
    if (removal == null || !now.equals(removed)) {
      removed = now;
      attempt.edit().clear();
      Set<Integer> specIds =
          rows.values().stream()
              .map(some -> some.task().file().specId())
              .collect(Collectors.toSet());
      removal =
          new DataFileRemoval(
              statement.branch(),
              manifest ->
                  specIds.contains(manifest.specId())
                      || scope.filter(replaced -> replaced.mayHold(manifest)).isPresent(),
              file ->
                  emptied.contains(file.location())
                      || scope
                          .filter(replaced -> replaced.mayHold(file) && replaced.holdsOnly(file))
                          .isPresent(),
              rows.keySet());
    }
    removal.applyTo(attempt);
  }
}
