package dev.firn.internal.maintenance.compaction;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.commit.FileRemoval;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.manifest.ManifestLists;
import dev.firn.internal.table.manifest.ManifestReader;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.SnapshotStamp;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Drops the delete files that apply to no data file. Later commits cannot bring them back to life,
 * since newer rows are out of their reach; a rollback can.
 */
public final class DeadDeletes implements Operation {
  private final KnownDeletes known;
  private @Nullable SnapshotStamp scanned;
  private @Nullable FileRemoval removal;
  private int dropped;

  private DeadDeletes(KnownDeletes known) {
    this.known = known;
  }

  /** Returns how many there were. */
  public static int drop(Table table, KnownDeletes known) throws IOException {
    DeadDeletes operation = new DeadDeletes(known);
    CommitLoop.commitSoon(table, operation);
    return operation.dropped;
  }

  /** Their {@link DeleteFile#id}s. */
  public static Set<String> find(Storage storage, TableMetadata table) throws IOException {
    return find(storage, table, new KnownDeletes(storage));
  }

  private static Set<String> find(Storage storage, TableMetadata table, KnownDeletes known)
      throws IOException {
    Optional<Snapshot> current = table.history().current();
    Set<String> dead = new HashSet<>();
    ManifestReader.forEachLive(
        storage,
        table.layout(),
        ManifestLists.live(storage, current).stream().filter(ManifestFile::holdsDeletes).toList(),
        entry -> dead.add(requireNonNull(entry.deletes()).id()));
    if (!dead.isEmpty()) {
      new Scan(storage, table, table.schema(), Expression.Constant.TRUE)
          .contents(current.orElseThrow())
          .forEach(
              task -> {
                known.narrow(task).deletes().forEach(deletes -> dead.remove(deletes.id()));
                return !dead.isEmpty();
              });
    }
    return dead;
  }

  @Override
  public void prepare(Attempt attempt) throws IOException {
    History history = attempt.base().history();
    dropped = 0;
    if (removal == null) {
      Set<String> dead = find(attempt.storage(), attempt.base(), known);
      scanned = history.current().map(SnapshotStamp::of).orElse(null);
      removal =
          new FileRemoval(
              manifest -> manifest.holdsDeletes() && !dead.isEmpty(),
              entry -> dead.contains(requireNonNull(entry.deletes()).id()));
    }
    // Expiry may have hidden a rollback, so a doubt leaves the files to the next round.
    if (scanned != null && scanned.isKeptIn(history, SnapshotRef.MAIN)) {
      dropped = removal.applyTo(attempt).size();
    }
    if (dropped > 0) {
      attempt.addSnapshot(
          SnapshotRef.MAIN,
          new FileChanges(Snapshot.REPLACE, List.of(), attempt.edit()),
          Map.of(Snapshot.TASK, "dead-deletes"));
    }
  }
}
