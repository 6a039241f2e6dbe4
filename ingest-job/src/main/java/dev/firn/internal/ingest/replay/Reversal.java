package dev.firn.internal.ingest.replay;

import dev.firn.internal.ingest.replay.QuarantineChange.Release;
import dev.firn.internal.ingest.replay.QuarantineChange.Repair;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.metadata.Snapshot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * The rows that a quarantine has for a table once some changes are reverted. The oldest change that
 * knows a record decides. A row that a user has deleted stays deleted.
 */
final class Reversal {
  /** Is given rows one by one. */
  interface Visitor {
    void visit(BadRow row) throws IOException;
  }

  private final Attempt attempt;
  private final String target;
  private final List<RollbackDamage.Step> steps;
  private final List<Repair> repairs = new ArrayList<>();
  private final Map<UUID, Boolean> belongs = new HashMap<>();
  private final Set<UUID> deleted = new HashSet<>();

  Reversal(Attempt attempt, String target, List<RollbackDamage.Step> steps) throws IOException {
    this.attempt = attempt;
    this.target = target;
    this.steps = steps;
    for (RollbackDamage.Step step : steps) {
      Set<UUID> after = new HashSet<>();
      forEachIn(step.after(), row -> after.add(row.recordId()));
      if (step.change() instanceof Release release) {
        revert(release, step, after);
      } else {
        revert((Repair) step.change(), step, after);
      }
    }
  }

  /** A row that a reread has set aside is removed when the repair for that reread is reverted. */
  boolean keeps(BadRow row) {
    Boolean known = belongs.get(row.recordId());
    return known != null ? known : repairs.stream().noneMatch(repair -> repair.covers(row));
  }

  /** Visits a row of each record that the changes should not have deleted. */
  void forEachDeleted(Visitor visitor) throws IOException {
    Set<UUID> left = new HashSet<>(deleted);
    for (RollbackDamage.Step step : steps) {
      forEachIn(
          step.before(),
          row -> {
            if (left.remove(row.recordId()) && keeps(row)) {
              visitor.visit(row);
            }
          });
    }
  }

  void forEachIn(Snapshot snapshot, Visitor visitor) throws IOException {
    try (BadRows rows =
        BadRows.of(attempt.storage(), attempt.base(), Optional.of(snapshot), target)) {
      for (BadRow row = rows.next(); row != null; row = rows.next()) {
        visitor.visit(row);
      }
    }
  }

  private void revert(Repair repair, RollbackDamage.Step step, Set<UUID> after) throws IOException {
    forEachIn(
        step.before(),
        row -> {
          belongs.put(row.recordId(), keeps(row));
          if (!after.contains(row.recordId())) {
            deleted.add(row.recordId());
          }
        });
    after.forEach(added -> belongs.putIfAbsent(added, false));
    repairs.add(repair);
  }

  private void revert(Release release, RollbackDamage.Step step, Set<UUID> after)
      throws IOException {
    // Whether each claimed record belongs in the quarantine if the table does not have it.
    Map<UUID, Boolean> records = new LinkedHashMap<>();
    Set<UUID> claimedRows = new HashSet<>();
    forEachIn(
        step.before(),
        row -> {
          if (release.claim().covers(row)) {
            records.put(row.recordId(), keeps(row));
            claimedRows.add(row.rowId());
          }
        });
    // The replay has given a record that is still bad another row.
    Set<UUID> stillBad = new HashSet<>();
    Set<UUID> seenRows = new HashSet<>();
    forEachIn(
        step.after(),
        row -> {
          if (!claimedRows.contains(row.rowId()) || !seenRows.add(row.rowId())) {
            stillBad.add(row.recordId());
          }
        });
    long number = 0;
    for (Map.Entry<UUID, Boolean> claimed : records.entrySet()) {
      UUID record = claimed.getKey();
      boolean isInTable = number < step.keptRecords();
      boolean isReleased = number++ < release.records();
      if (isReleased && !isInTable && !after.contains(record)) {
        deleted.add(record);
        belongs.put(record, claimed.getValue());
      } else if (!isReleased && isInTable && !stillBad.contains(record)) {
        belongs.putIfAbsent(record, false);
      }
    }
  }
}
