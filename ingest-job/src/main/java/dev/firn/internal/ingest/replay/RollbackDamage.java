package dev.firn.internal.ingest.replay;

import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.ledger.QuarantineRepair;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.replay.QuarantineChange.Release;
import dev.firn.internal.ingest.replay.QuarantineChange.Repair;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out from metadata alone which changes of a quarantine a table no longer agrees with. */
final class RollbackDamage {
  /**
   * A change to revert.
   *
   * @param before the quarantine's snapshot that has the rows which the change deleted
   * @param keptRecords for a release, how many of the claim's records the table has
   */
  record Step(QuarantineChange change, Snapshot before, Snapshot after, long keptRecords) {}

  private final TableMetadata table;
  private final IngestTables replay;
  private final List<Snapshot> ancestors;
  private final Map<Log, Long> keptEnds = new HashMap<>();
  private final List<Step> steps = new ArrayList<>();
  private final Set<String> knownIds = new HashSet<>();
  private boolean hasExpired;

  /**
   * Loads the table again, since it must not be older than the quarantine. It would otherwise seem
   * to have lost a replay that has only just ended.
   */
  static RollbackDamage find(IngestTables tables, Table table, TableMetadata quarantine)
      throws IOException {
    return new RollbackDamage(tables, table.refresh(), quarantine);
  }

  private RollbackDamage(IngestTables tables, TableMetadata table, TableMetadata quarantine) {
    this.table = table;
    replay = tables.forReplay();
    ancestors = table.history().ancestors(SnapshotRef.MAIN);
    ancestors.stream()
        .filter(replay::isOwn)
        .forEach(snapshot -> JobRecord.endsOf(snapshot).forEach(keptEnds::putIfAbsent));
    ReplayClaim.read(quarantine, tables.uuid())
        .ifPresent(claim -> knownIds.add(claim.log().topic()));
    // A repair that holds has dealt with all the changes before it.
    boolean isRepaired = false;
    for (Snapshot snapshot : quarantine.history().ancestors(SnapshotRef.MAIN)) {
      QuarantineChange change = QuarantineChange.of(snapshot, tables.uuid()).orElse(null);
      if (change != null) {
        knownIds.add(change.id());
        isRepaired |= change instanceof Repair repair && repair.holdsFor(table);
        if (!isRepaired) {
          judge(change, snapshot, quarantine.history());
        }
      }
    }
    // Reverting a repair takes out the rows that it restored, so its own causes must be known too.
    for (Step step : steps) {
      if (step.change() instanceof Repair repair && repair.revertsFrom() != null) {
        hasExpired |= !knownIds.contains(repair.revertsFrom());
      }
    }
    followRemoved(tables);
    followRemoved(replay);
  }

  /** Oldest first. */
  List<Step> steps() {
    return steps;
  }

  /** Whether a change cannot be reverted, since snapshots have expired. */
  boolean hasExpired() {
    return hasExpired;
  }

  /** How many of a claim's records the table has after a rollback. Empty if expiry hides that. */
  Optional<Long> keptRecords(ReplayClaim claim) {
    Long end = keptEnds.get(claim.log());
    if (end != null) {
      return Optional.of(end);
    }
    boolean hasNone =
        ancestors.stream().anyMatch(Snapshot::isFirst)
            || table.history().snapshots().values().stream()
                .filter(replay::isOwn)
                .anyMatch(part -> JobRecord.startsOf(part).getOrDefault(claim.log(), -1L) == 0);
    return hasNone ? Optional.of(0L) : Optional.empty();
  }

  private void judge(QuarantineChange change, Snapshot after, History quarantine) {
    if (!(change instanceof Release release)) {
      addStep(change, quarantine.snapshot(after.parentId()), after, 0);
    } else if (keptEnds.containsKey(release.claim().log())
        || (release.records() > 0 && isRolledBack(release.stamp()))) {
      Optional<Long> kept = keptRecords(release.claim());
      if (kept.isEmpty()) {
        hasExpired = true;
      } else if (kept.get() != release.records()) {
        addStep(change, quarantine.snapshot(release.claim().snapshotId()), after, kept.get());
      }
    }
  }

  private void addStep(
      QuarantineChange change, Optional<Snapshot> before, Snapshot after, long keptRecords) {
    hasExpired |= before.isEmpty();
    before.ifPresent(found -> steps.add(0, new Step(change, found, after, keptRecords)));
  }

  /** The table's removed snapshots tell of changes that have expired from the quarantine. */
  private void followRemoved(IngestTables job) {
    Optional<SnapshotStamp> stamp = JobRecord.stampOf(table, job.job()).filter(this::isRolledBack);
    Set<@Nullable Long> keptIds = new HashSet<>();
    for (Snapshot kept : ancestors) {
      keptIds.add(kept.snapshotId());
      keptIds.add(kept.parentId());
    }
    Long id = stamp.map(SnapshotStamp::snapshotId).orElse(null);
    while (id != null && !keptIds.contains(id)) {
      Snapshot removed = table.history().snapshot(id).orElse(null);
      if (removed == null) {
        hasExpired |= job.isReplay(table);
        return;
      }
      String repair = removed.summary().get(QuarantineRepair.SUMMARY_KEY);
      hasExpired |= repair != null && !knownIds.contains(repair);
      hasExpired |=
          ReplayClaim.isOfReplay(removed) && !knownIds.containsAll(JobRecord.topicsOf(removed));
      id = removed.parentId();
    }
  }

  private boolean isRolledBack(SnapshotStamp stamp) {
    return Rollbacks.isRolledBack(table, stamp, SnapshotRef.MAIN);
  }
}
