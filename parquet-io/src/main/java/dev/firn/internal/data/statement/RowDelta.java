package dev.firn.internal.data.statement;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.DeleteWriter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.upsert.FlushedFiles;
import dev.firn.internal.data.upsert.UpsertResolver;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.storage.ReadFailure;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Commits a statement's files in the place of the rows that give way to them.
 *
 * <ol>
 *   <li>Those rows are the {@link ReportedRows} of a DELETE or UPDATE, or the {@link
 *       OverwrittenRows}. Delete files are written for them once, by the writers where those know
 *       the positions.
 *   <li>Each attempt finds where the rows are by then, and writes anew the delete files that have
 *       gone stale. It drops the data files that have no row left.
 * </ol>
 */
public final class RowDelta {
  private final Table table;
  private final Statement statement;
  private final StatementOutput output;
  private final WriteResources resources;
  private final TableMetadata planned;

  /** What was written here, so that no other run of the job knows of it. */
  private final List<String> ownFiles = new ArrayList<>();

  private RowDelta(
      Table table, Statement statement, StatementOutput output, WriteResources resources) {
    this.table = table;
    this.statement = statement;
    this.output = output;
    this.resources = resources;
    planned = table.metadata();
  }

  /** For one writer's share of the rows that a DELETE or UPDATE has found. */
  public static DeleteWriter.Result writeDeletes(
      Table table, Statement statement, Map<String, Positions> positions) throws IOException {
    TableMetadata version = table.metadata();
    try {
      return WrittenDeletes.write(
          table.storage(),
          version,
          ReportedRows.find(table.storage(), version, statement, positions).values());
    } catch (StatementConflictException e) {
      // The commit finds the same, and cleans up after all the writers.
      return DeleteWriter.Result.NONE;
    } catch (NoSuchFileException | FirnException e) {
      if (ReadFailure.missingFile(e).isEmpty()) {
        throw e;
      }
      // The earlier deletes have expired. The commit writes these with the ones that replaced them.
      return DeleteWriter.Result.NONE;
    }
  }

  public static void commit(
      Table table, Statement statement, StatementOutput output, WriteResources resources)
      throws IOException {
    if (StatementCommit.isIn(table.metadata(), statement)) {
      return;
    }
    table.requireReadable();
    RowDelta change = new RowDelta(table, statement, output, resources);
    try {
      change.commit();
    } catch (CommitUnknownException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      table.storage().deleteQuietly(change.ownFiles);
      throw e;
    }
  }

  private void commit() throws IOException {
    StatementCommit.checkDefinition(planned, statement);
    checkFilesExist();
    Storage storage = table.storage();
    TableMetadata defined = new Commit(List.of(), statement.definition()).applyTo(planned);
    FlushedFiles.Merged merged =
        new FlushedFiles(defined.layout().currentSchemaId(), output.files())
            .mergeIntoEmptyTable(storage, defined, resources, ownFiles::add);
    List<DataFile> added = merged.dataFiles();
    List<FileTask> tasks = added.stream().map(file -> taskOf(file, defined)).toList();
    Map<String, FileRows> superseded =
        FileRows.merge(
            tasks.stream()
                .map(
                    task ->
                        new FileRows(
                            task,
                            merged
                                .deleted()
                                .getOrDefault(task.file().location(), new Positions()))));
    Optional<RowScope> scope = scopeOf(added);
    checkScope(scope, tasks);
    RowsToDelete targets;
    WrittenDeletes deletes;
    if (!output.positions().isEmpty()) {
      Map<String, FileRows> rows =
          ReportedRows.find(storage, planned, statement, output.positions());
      Snapshot read = planned.history().snapshot(statement.readSnapshotId()).orElseThrow();
      targets = new ReportedRows(storage, statement, tasks, rows, read.sequenceNumber());
      deletes = new WrittenDeletes(rows, output.deletes());
    } else if (scope.isEmpty() || statement.replacesAllRows()) {
      targets = (version, since) -> superseded;
      deletes = new WrittenDeletes(Map.of(), DeleteWriter.Result.NONE);
    } else {
      RowsToDelete overwritten = new OverwrittenRows(storage, statement, scope.get(), added);
      targets = (version, since) -> FileRows.plus(overwritten.in(version, since), superseded);
      Map<String, FileRows> rows = targets.in(planned, List.of());
      deletes = new WrittenDeletes(rows, WrittenDeletes.write(storage, planned, rows.values()));
      ownFiles.addAll(deletes.locations());
    }
    try (UpsertResolver upserts = new UpsertResolver(statement.branch(), resources);
        InsertCheck inserts =
            new InsertCheck(storage, statement, added, resources.spillDirectory())) {
      StatementCommit commit =
          new StatementCommit(storage, statement, scope, added, targets, inserts, deletes, upserts);
      TableMetadata after = CommitLoop.commit(table, commit);
      ownFiles.clear();
      upserts.committed(storage, after);
      storage.deleteQuietly(commit.unusedFiles());
      storage.deleteQuietly(new WrittenFiles(List.of(), output.files().deleteFiles()).locations());
    }
  }

  /** The rows that an overwrite replaces. */
  private Optional<RowScope> scopeOf(List<DataFile> added) {
    Layout layout = planned.layout();
    return switch (statement.kind()) {
      case OVERWRITE ->
          Optional.of(
              new FilterScope(
                  layout, statement.schema(), statement.filter(), statement.filter().negate()));
      case OVERWRITE_PARTITIONS ->
          added.stream()
              .findFirst()
              .map(
                  file ->
                      new PartitionScope(
                          layout,
                          statement.schema(),
                          layout.spec(file.specId()),
                          added.stream().map(DataFile::partition).collect(Collectors.toSet())));
      case CREATE, POSITIONS, MERGE -> Optional.empty();
    };
  }

  private void checkFilesExist() throws IOException {
    for (DataFile file : output.files().dataFiles()) {
      if (table.storage().stat(file.location()).isEmpty()) {
        throw new NoSuchFileException(
            file.location(), null, "the file is gone, and its rows would be lost");
      }
    }
    for (String location : output.deletes().locations()) {
      if (table.storage().stat(location).isEmpty()) {
        throw new NoSuchFileException(location, null, "the file is gone, and its rows would stay");
      }
    }
  }

  private void checkScope(Optional<RowScope> scope, List<FileTask> added) throws IOException {
    if (statement.kind() == Statement.Kind.OVERWRITE_PARTITIONS) {
      BucketOverwriteCheck.refuse(
          table.storage(), planned, statement, added.stream().map(FileTask::file).toList());
    } else if (scope.isPresent() && !statement.replacesAllRows()) {
      RowSearch search = new RowSearch(table.storage(), planned, statement.schema(), scope.get());
      for (FileTask task : added) {
        if (!scope.get().holdsOnly(task.file())) {
          search.refuseOthersIn(task);
        }
      }
    }
  }

  private static FileTask taskOf(DataFile file, TableMetadata table) {
    return new FileTask(file, table.layout().spec(file.specId()), 0, null, List.of());
  }
}
