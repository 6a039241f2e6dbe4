package dev.firn.internal.maintenance.compaction;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.table.catalog.Requirement;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.FileRemoval;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.evolution.Evolution;
import dev.firn.internal.table.evolution.Retype;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.ConsumerTags;
import dev.firn.internal.table.progress.ReadStart;
import dev.firn.internal.table.progress.SnapshotStamp;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Swaps every file of the main branch for its rewrite, and changes the schema, in one commit. It
 * keeps the rewrites that are done, and finds the files that other commits have added or changed.
 */
public final class RetypeCommit implements Operation {
  /** All that decides which rows a data file yields. */
  private record Input(
      String location, long sequenceNumber, @Nullable Long firstRowId, Set<String> deletes) {
    static Input of(FileTask task) {
      return new Input(
          task.file().location(),
          task.sequenceNumber(),
          task.firstRowId(),
          task.deletes().stream().map(DeleteFile::id).collect(Collectors.toSet()));
    }
  }

  private final Retype retype;
  private final TableMetadata planned;
  private final List<RewriteResult> done = new ArrayList<>();
  private @Nullable FileRemoval removal;
  private @Nullable Long replacedSnapshotId;

  public RetypeCommit(Retype retype, TableMetadata planned) {
    this.retype = retype;
    this.planned = planned;
  }

  public void add(RewriteResult rewrite) {
    done.add(rewrite);
  }

  public List<RewriteResult> rewrites() {
    return List.copyOf(done);
  }

  /** Deletes the rewrites that no longer fit this version, and returns what is still to do. */
  public List<FileGroup> remaining(Storage storage, TableMetadata table) throws IOException {
    check(table);
    Map<Input, FileTask> left = files(storage, table);
    for (Iterator<RewriteResult> rewrites = done.iterator(); rewrites.hasNext(); ) {
      RewriteResult rewrite = rewrites.next();
      List<Input> inputs = rewrite.group().inputs().stream().map(Input::of).toList();
      if (left.keySet().containsAll(inputs)) {
        inputs.forEach(left::remove);
      } else {
        rewrites.remove();
        storage.deleteQuietly(rewrite.outputs().stream().map(DataFile::location).toList());
      }
    }
    Map<List<Object>, List<FileTask>> byPartition =
        left.values().stream()
            .collect(
                Collectors.groupingBy(
                    task -> List.of(task.file().specId(), task.file().partition()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    BinPacker packer = new BinPacker(WriteTarget.targetFileBytes(table.properties()), true);
    return byPartition.values().stream()
        .flatMap(files -> packer.cut(files).stream())
        .map(
            files ->
                new FileGroup(
                    SnapshotStamp.of(table.history().current().orElseThrow()),
                    files,
                    FileGroup.Reason.RETYPE))
        .toList();
  }

  /** Returns false, and changes nothing, if more files must be rewritten first. */
  public boolean commit(Table table) throws IOException {
    for (RewriteResult rewrite : done) {
      if (!Rewrites.hasFreshOutputs(table.storage(), rewrite)) {
        throw Retype.refusal(
            retype.name(planned),
            "the first rewritten files are missing, or so old that orphan cleanup could"
                + " delete them. Call it again with more parallelism");
      }
    }
    removal = new FileRemoval(manifest -> true, entry -> true);
    if (table.metadata().history().current().isEmpty()) {
      CommitLoop.commit(table, this::addFirstSnapshot);
    }
    CommitLoop.commit(table, this);
    return replacedSnapshotId != null;
  }

  /**
   * A rollback to this snapshot undoes the change, which a sink with pending rows may need. It is a
   * commit of its own, since some catalogs take only one snapshot in each.
   */
  private void addFirstSnapshot(Attempt attempt) throws IOException {
    check(attempt.base());
    if (attempt.base().history().current().isEmpty()) {
      attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(List.of()), Map.of());
    }
  }

  @Override
  public void prepare(Attempt attempt) throws IOException {
    attempt.requireNoExpiredAttempt();
    replacedSnapshotId = null;
    if (!remaining(attempt.storage(), attempt.base()).isEmpty()) {
      return;
    }
    replacedSnapshotId = attempt.result().history().current().orElseThrow().snapshotId();
    requireNonNull(removal).applyTo(attempt);
    attempt.redefine(retype.applyTo(new Evolution(attempt.base())).updates());
    List<FileChanges.NewFile> added =
        done.stream()
            .flatMap(rewrite -> rewrite.outputs().stream())
            .map(file -> new FileChanges.NewFile(file, null))
            .toList();
    attempt.addSnapshot(
        SnapshotRef.MAIN,
        new FileChanges(Snapshot.REPLACE, added, attempt.edit()),
        Map.of(Snapshot.TASK, "retype"));
  }

  /** The last snapshot with the old type, once the commit is done. */
  public long replacedSnapshotId() {
    return requireNonNull(replacedSnapshotId);
  }

  /** Refuses a version to which the change cannot be committed. */
  public void check(TableMetadata table) {
    String name = retype.name(planned);
    if (!Requirement.SameId.allIn(planned).stream().allMatch(id -> id.holdsIn(table))
        || table.formatVersion() != planned.formatVersion()) {
      throw Retype.refusal(name, "the table's definition has changed meanwhile. Call it again");
    }
    retype.applyTo(new Evolution(table));
    List<Snapshot> ancestors = table.history().ancestors(SnapshotRef.MAIN);
    ConsumerTags.list(table.history())
        .forEach(
            (consumer, start) -> {
              if (start.kind() != ReadStart.Kind.AFTER
                  || !ancestors.stream()
                      .takeWhile(
                          snapshot -> !Objects.equals(start.snapshotId(), snapshot.snapshotId()))
                      .allMatch(RetypeCommit::hasNothingToRead)) {
                throw Retype.refusal(
                    name,
                    "consumer '"
                        + consumer
                        + "' has yet to read rows that have the old type. Stop the writers and let it catch up, or CALL sys.drop_consumer");
              }
            });
  }

  private static boolean hasNothingToRead(Snapshot snapshot) {
    return snapshot.changesNoRow() || snapshot.isEmptyAppend();
  }

  private Map<Input, FileTask> files(Storage storage, TableMetadata table) throws IOException {
    Map<Input, FileTask> files = new LinkedHashMap<>();
    Optional<Snapshot> current = table.history().current();
    if (current.isPresent()) {
      new Scan(storage, table, table.schema(), Expression.Constant.TRUE)
          .contents(current.get())
          .forEach(
              task -> {
                if (files.put(Input.of(task), task.withFile(task.file().withoutMetrics()))
                    != null) {
                  throw Retype.refusal(
                      retype.name(planned), task.file().location() + " is in the table twice");
                }
                return true;
              });
    }
    return files;
  }
}
