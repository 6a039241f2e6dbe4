package dev.firn.internal.sink.commit;

import dev.firn.internal.data.delete.DeletionVector;
import dev.firn.internal.data.delete.PositionDeleteFile;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.read.Rows;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.progress.Completeness;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.LongStream;

/** A table without a key. A row's id is its number among its job's rows in the table. */
final class AppendModel extends Model {
  private static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.required(2, "day", PrimitiveType.DATE));

  /** The partition of the jobs' rows, which retention must leave alone. */
  private static final int FUTURE_DAY = 1_000_000;

  /**
   * For each file and its copies, the rows in their order, each with the deletes that rewrites have
   * applied to them.
   */
  private final Map<String, Map<Rows, Set<String>>> rowsByFile = new HashMap<>();

  /** The deletes that were committed to main after these rows. */
  private final Map<Rows, Set<String>> deletesOwed = new HashMap<>();

  /** What each position delete file or vector that was ever committed has. */
  private final Map<String, Positions> positionsById = new HashMap<>();

  private final Set<String> knownDeletes = new HashSet<>();
  private final Map<String, Long> markByBranch = new HashMap<>();

  AppendModel(MemoryStorage store, String location) {
    super(store, location);
  }

  @Override
  Layout layout() {
    return Layout.of(SCHEMA, Partitioning.parse("day", SCHEMA));
  }

  @Override
  Map<String, String> properties() {
    return Map.of();
  }

  @Override
  void checkVersion() throws IOException {
    for (Expectation job : jobs) {
      for (DeleteFile deletes : deletes(job.branch)) {
        notePositions(deletes);
      }
    }
    jobs.forEach(this::checkRows);
    checkDeletes();
    jobs.stream().map(job -> job.branch).distinct().forEach(this::checkMark);
  }

  @Override
  WrittenFiles write(Rows rows, String ownerId, long checkpointId) throws IOException {
    DataFile file =
        write(LongStream.range(rows.from(), rows.to()), FUTURE_DAY, ownerId, checkpointId);
    rowsByFile.put(DataFileNames.stem(file.location()), Map.of(rows, Set.of()));
    return new WrittenFiles(List.of(file), List.of());
  }

  /** A file in a partition that retention drops. */
  DataFile writeOld() throws IOException {
    return write(LongStream.of(-1), 0, "other", 0);
  }

  /** A file with a key that no row has, and no bounds to give that away. */
  DataFile writeDelete() throws IOException {
    return write(LongStream.of(-2), FUTURE_DAY, "other", 0).withoutMetrics();
  }

  private DataFile write(LongStream ids, int day, String ownerId, long checkpointId)
      throws IOException {
    List<List<?>> rows = ids.<List<?>>mapToObj(id -> List.of(id, day)).toList();
    return writePlain(rows, ownerId, checkpointId).dataFiles().get(0);
  }

  void rewritten(List<FileTask> inputs, List<DataFile> outputs) {
    Map<Rows, Set<String>> rows = new LinkedHashMap<>();
    for (FileTask input : inputs) {
      contents(input.file(), input.deletes())
          .forEach(
              (part, earlier) -> {
                Set<String> applied = new HashSet<>(earlier);
                input.deletes().stream()
                    .filter(DeleteFile::isEquality)
                    .forEach(deletes -> applied.add(deletes.id()));
                rows.put(part, applied);
              });
    }
    require(outputs.size() == 1, "A group became " + outputs.size() + " files");
    rowsByFile.put(DataFileNames.stem(outputs.get(0).location()), rows);
  }

  /** The ids of the rows that the jobs have committed to a branch. */
  List<Long> ids(String branch) {
    return rowsOf(branch).stream()
        .flatMap(rows -> LongStream.range(rows.from(), rows.to()).boxed())
        .toList();
  }

  /** Without the rows that are deleted by position, as those of a rewrite that another overtook. */
  private Map<Rows, Set<String>> contents(DataFile file, List<DeleteFile> deletes) {
    Positions deleted = new Positions();
    deletes.stream()
        .filter(one -> !one.isEquality() && file.location().equals(one.dataFile()))
        .forEach(one -> deleted.addAll(positionsById.get(one.id())));
    Map<Rows, Set<String>> live = new LinkedHashMap<>();
    long position = 0;
    for (Map.Entry<Rows, Set<String>> part :
        rowsByFile.getOrDefault(DataFileNames.stem(file.location()), Map.of()).entrySet()) {
      long end = position + part.getKey().to() - part.getKey().from();
      if (deleted.next(position) >= end) {
        live.put(part.getKey(), part.getValue());
      } else {
        require(
            LongStream.range(position, end).allMatch(deleted::contains),
            "Lost rows: some of " + part.getKey().job().name + " from " + part.getKey().from());
      }
      position = end;
    }
    return live;
  }

  private List<Rows> rowsOf(String branch) {
    List<DeleteFile> deletes = deletes(branch);
    return files(branch).stream()
        .flatMap(file -> contents(file, deletes).keySet().stream())
        .toList();
  }

  private List<DeleteFile> deletes(String branch) {
    return entries(branch).stream().map(ManifestEntry::deletes).filter(Objects::nonNull).toList();
  }

  private void notePositions(DeleteFile deletes) throws IOException {
    if (!deletes.isEquality() && !positionsById.containsKey(deletes.id())) {
      positionsById.put(
          deletes.id(),
          deletes.isVector()
              ? DeletionVector.read(store, deletes)
              : PositionDeleteFile.read(store, deletes.file()).get(deletes.dataFile()));
    }
  }

  private List<DataFile> files(String branch) {
    return entries(branch).stream()
        .filter(entry -> entry.deletes() == null)
        .map(ManifestEntry::file)
        .toList();
  }

  private void checkRows(Expectation job) {
    int next = 0;
    for (Rows rows :
        rowsOf(job.branch).stream()
            .filter(part -> part.job() == job)
            .sorted(Comparator.comparingInt(Rows::from))
            .toList()) {
      require(rows.from() >= next, "Duplicate rows: " + job.name + " from " + rows.from());
      require(rows.from() == next, "Lost rows: " + job.name + " from " + next);
      next = rows.to();
    }
    require(next >= job.committed, "Lost rows: " + job.name + " from " + next);
    require(
        job.checkpointed.contains(next),
        "No completed checkpoint of " + job.name + " ends at " + next);
    job.committed = next;
  }

  /**
   * Each delete applies to exactly the rows before it, by its sequence number or through a rewrite.
   */
  private void checkDeletes() {
    List<ManifestEntry> entries = entries(SnapshotRef.MAIN);
    List<DeleteFile> all = deletes(SnapshotRef.MAIN);
    List<DeleteFile> deletes = all.stream().filter(DeleteFile::isEquality).toList();
    deletes.stream()
        .map(DeleteFile::id)
        .filter(knownDeletes::add)
        .forEach(added -> deletesOwed.values().forEach(owed -> owed.add(added)));
    for (ManifestEntry entry : entries) {
      contents(entry.file(), all)
          .forEach(
              (rows, applied) -> {
                Set<String> effective = new HashSet<>(applied);
                deletes.stream()
                    .filter(file -> file.sequenceNumber() > entry.dataSequenceNumber())
                    .forEach(file -> effective.add(file.id()));
                require(
                    effective.equals(deletesOwed.computeIfAbsent(rows, unused -> new HashSet<>())),
                    "Wrong deletes apply to " + rows.job().name + " from " + rows.from());
              });
    }
  }

  /** A job that joins may be behind the mark, but from its first rows on it holds the mark back. */
  private void checkMark(String branch) {
    long before = markByBranch.getOrDefault(branch, -1L);
    long mark = Completeness.read(table(), branch).map(Completeness::watermark).orElse(-1L);
    require(mark >= before, "The mark of " + branch + " fell from " + before + " to " + mark);
    for (Expectation job : jobs) {
      if (mark > before && job.branch.equals(branch) && job.committed > 0) {
        require(
            job.committed >= job.rowsBefore(mark + 1),
            "The mark " + mark + " has passed uncommitted rows of " + job.name);
      }
    }
    markByBranch.put(branch, mark);
  }
}
