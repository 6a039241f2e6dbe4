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
  /** The rows that give way, and the delete files that have been written for them so far. */
  private record Targets(RowsToDelete rows, WrittenDeletes deletes) {}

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
    Targets targets;
    if (!output.positions().isEmpty()) {
      targets = reported(tasks);
    } else if (scope.isEmpty() || statement.replacesAllRows()) {
      targets =
          new Targets(
              (version, since) -> superseded,
              new WrittenDeletes(Map.of(), DeleteWriter.Result.NONE));
    } else {
      targets = table.readCurrent(version -> overwritten(version, scope.get(), added, superseded));
    }
    try (UpsertResolver upserts = new UpsertResolver(statement.branch(), resources);
        InsertCheck inserts =
            new InsertCheck(storage, statement, added, resources.spillDirectory())) {
      StatementCommit commit =
          new StatementCommit(
              storage,
              statement,
              scope,
              added,
              targets.rows(),
              inserts,
              targets.deletes(),
              upserts);
      TableMetadata after = CommitLoop.commit(table, commit);
      ownFiles.clear();
      upserts.committed(storage, after);
      storage.deleteQuietly(commit.unusedFiles());
      storage.deleteQuietly(new WrittenFiles(List.of(), output.files().deleteFiles()).locations());
    }
  }

  private Targets reported(List<FileTask> added) throws IOException {
    Map<String, FileRows> rows =
        ReportedRows.find(table.storage(), planned, statement, output.positions());
    Snapshot read = planned.history().snapshot(statement.readSnapshotId()).orElseThrow();
    return new Targets(
        new ReportedRows(table.storage(), statement, added, rows, read.sequenceNumber()),
        new WrittenDeletes(rows, output.deletes()));
  }

  private Targets overwritten(
      TableMetadata first, RowScope scope, List<DataFile> added, Map<String, FileRows> superseded)
      throws IOException {
    StatementCommit.checkDefinition(first, statement);
    RowsToDelete overwritten = new OverwrittenRows(table.storage(), statement, scope, added);
    RowsToDelete targets =
        (version, since) -> FileRows.plus(overwritten.in(version, since), superseded);
    Map<String, FileRows> rows = targets.in(first, List.of());
    WrittenDeletes deletes =
        new WrittenDeletes(rows, WrittenDeletes.write(table.storage(), first, rows.values()));
    ownFiles.addAll(deletes.locations());
    return new Targets(targets, deletes);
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
      try {
        BucketOverwriteCheck.refuse(
            table.storage(), planned, statement, added.stream().map(FileTask::file).toList());
      } catch (NoSuchFileException | FirnException e) {
        NoSuchFileException gone = ReadFailure.missingFile(e).orElse(null);
        if (gone == null) {
          throw e;
        }
        throw new StatementConflictException(planned, gone);
      }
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
