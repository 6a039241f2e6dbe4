package dev.firn.internal.maintenance.conversion;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.delete.DeleteWriter;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.maintenance.compaction.CurrentDeletes;
import dev.firn.internal.maintenance.compaction.FileGroup;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.FileRemoval;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestEntry;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.progress.SnapshotStamp;
import dev.firn.internal.table.scan.DeleteIndex;
import dev.firn.internal.table.scan.FileTask;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Commits position deletes in the place of equality deletes, without changing any row.
 *
 * <p>Each attempt takes the data files that have lost no delete since they were read, and drops
 * only those equality deletes that apply to no other file, in any partition. So whatever else has
 * been committed meanwhile, there is no conflict; at worst, more is left for the next conversion.
 * What goes unused is left to orphan cleanup. Where a sink has added positions to a file meanwhile,
 * the attempt writes the two sets as one.
 */
public final class ConversionCommit implements Operation {
  /** A group, and what was written for it. */
  public record Part(FileGroup group, DeleteWriter.Result result) {}

  /**
   * What an attempt removes.
   *
   * @param superseded the data files whose own position deletes give way to new ones
   * @param emptied the data files that have no row left
   * @param dropped the ids of the equality deletes that go
   */
  private record Choice(Set<String> superseded, Set<String> emptied, Set<String> dropped) {
    static final Choice NONE = new Choice(Set.of(), Set.of(), Set.of());
  }

  private final SnapshotStamp read;
  private final Map<String, FileTask> inputs = new HashMap<>();
  private final Map<String, DeleteFile> written = new HashMap<>();
  private final Set<String> emptied = new HashSet<>();
  private final CurrentDeletes currentDeletes;
  private final AffectedFiles affected;
  private Choice choice = Choice.NONE;
  private @Nullable FileRemoval removal;

  private ConversionCommit(Table table, List<Part> parts) {
    read = parts.get(0).group().read();
    for (Part part : parts) {
      part.group().inputs().forEach(input -> inputs.put(input.file().location(), input));
      part.result().files().forEach(file -> written.put(requireNonNull(file.dataFile()), file));
      emptied.addAll(part.result().emptied());
    }
    currentDeletes = new CurrentDeletes(table);
    affected = new AffectedFiles(inputs);
  }

  /** The parts are of one plan. Returns how many equality delete files are gone. */
  public static int commit(Table table, List<Part> parts) throws IOException {
    if (parts.isEmpty()) {
      return 0;
    }
    ConversionCommit conversion = new ConversionCommit(table, parts);
    CommitLoop.commitSoon(table, conversion);
    return conversion.choice.dropped().size();
  }

  @Override
  public void prepare(Attempt attempt) throws IOException {
    attempt.requireNoExpiredAttempt();
    List<DeleteFile> added = new ArrayList<>();
    Choice current = choose(attempt, added);
    if (removal == null || !current.equals(choice)) {
      choice = current;
      attempt.edit().clear();
      removal =
          new FileRemoval(
              manifest -> manifest.holdsDeletes() || !current.emptied().isEmpty(),
              entry -> goes(entry, current));
    }
    if (!removal.applyTo(attempt).isEmpty() || !added.isEmpty()) {
      // Other engines look for conflicting delete files only in snapshots that say they delete.
      attempt.addSnapshot(
          SnapshotRef.MAIN,
          new FileChanges(Snapshot.DELETE, List.of(), added, attempt.edit()),
          Map.of(Snapshot.TASK, Snapshot.CONVERSION));
    }
  }

  /** Puts the position deletes to commit into {@code added}. */
  private Choice choose(Attempt attempt, List<DeleteFile> added) throws IOException {
    boolean wantsVectors = attempt.base().formatVersion() >= 3;
    if (read.isMissingFrom(attempt.base().history(), SnapshotRef.MAIN)
        || written.values().stream().anyMatch(file -> file.isVector() != wantsVectors)) {
      return Choice.NONE;
    }
    AffectedFiles.Findings found = affected.find(attempt);
    DeleteIndex index = currentDeletes.index(attempt);
    Choice chosen =
        new Choice(new HashSet<>(), new HashSet<>(), new HashSet<>(found.neededByNoOtherFile()));
    List<FileTask> stale = new ArrayList<>();
    for (List<ManifestEntry> entries : found.inputs().values()) {
      String location = entries.get(0).file().location();
      FileTask input = requireNonNull(inputs.get(location));
      FileTask now = input.withDeletes(index.forEntry(entries.get(0)));
      if (entries.size() > 1
          || entries.get(0).dataSequenceNumber() != input.sequenceNumber()
          || !keepsDeletes(input, now)) {
        entries.forEach(
            entry -> index.forEntry(entry).forEach(file -> chosen.dropped().remove(file.id())));
      } else if (emptied.contains(location)) {
        chosen.emptied().add(location);
      } else if (written.containsKey(location)) {
        chosen.superseded().add(location);
        if (ids(now, ConversionCommit::isOwn).equals(ids(input, ConversionCommit::isOwn))) {
          added.add(written.get(location));
        } else {
          stale.add(now);
        }
      }
    }
    for (boolean converted : List.of(true, false)) {
      DeleteWriter.Result merged = merge(attempt, stale, converted);
      added.addAll(merged.files());
      chosen.emptied().addAll(merged.emptied());
    }
    return chosen;
  }

  /** Newer deletes of either kind go on applying, and do no harm. */
  private boolean keepsDeletes(FileTask input, FileTask now) throws IOException {
    if (ids(now, file -> true).containsAll(ids(input, file -> true))) {
      return true;
    }
    try {
      return ids(now, DeleteFile::isEquality).containsAll(ids(input, DeleteFile::isEquality))
          && currentDeletes.byPosition(input).without(currentDeletes.byPosition(now)).isEmpty();
    } catch (NoSuchFileException e) {
      // Expiry has taken a delete file that was read, so the next conversion takes this file.
      return false;
    }
  }

  /** Writes anew those that have, or else those that lack, only deletes of upserts. */
  private DeleteWriter.Result merge(Attempt attempt, List<FileTask> stale, boolean converted)
      throws IOException {
    List<FileTask> tasks = new ArrayList<>();
    Map<String, Positions> positions = new HashMap<>();
    for (FileTask task : stale) {
      String location = task.file().location();
      if (converted
          == task.deletes().stream()
              .filter(ConversionCommit::isOwn)
              .allMatch(DeleteWriter::isConverted)) {
        tasks.add(task);
        positions.put(
            location,
            currentDeletes.byPosition(
                task.withDeletes(List.of(requireNonNull(written.get(location))))));
      }
    }
    DeleteWriter.Result result =
        DeleteWriter.write(attempt.storage(), attempt.base(), tasks, positions, converted);
    result.locations().forEach(attempt::willWrite);
    return result;
  }

  /** Whether it deletes by position, and from one data file alone. */
  private static boolean isOwn(DeleteFile deletes) {
    return !deletes.isEquality() && deletes.dataFile() != null;
  }

  private static Set<String> ids(FileTask task, Predicate<DeleteFile> which) {
    return task.deletes().stream().filter(which).map(DeleteFile::id).collect(Collectors.toSet());
  }

  private static boolean goes(ManifestEntry entry, Choice chosen) {
    DeleteFile deletes = entry.deletes();
    if (deletes == null) {
      return chosen.emptied().contains(entry.file().location());
    }
    return deletes.isEquality()
        ? chosen.dropped().contains(deletes.id())
        : isOwn(deletes)
            && (chosen.emptied().contains(deletes.dataFile())
                || chosen.superseded().contains(deletes.dataFile()));
  }
}
