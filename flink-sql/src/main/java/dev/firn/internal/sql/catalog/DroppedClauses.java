package dev.firn.internal.sql.catalog;

import dev.firn.FirnException;
import dev.firn.internal.catalog.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Notices when Flink drops a FOR SYSTEM_TIME AS OF. Where an alias follows the clause, as one does
 * in every view, Flink validates against the past and then scans the present.
 *
 * <p>A catalog is told neither that nor where a statement ends. So it counts the lookups of the
 * past that no plan has used, and refuses to run a scan of the present that was made meanwhile.
 * Where this errs it refuses too much: after a statement that failed in between, and where Flink
 * validates a query of both the past and the present twice.
 */
final class DroppedClauses {
  /** What has been planned with one table since a job last read it. */
  private static final class Tally {
    /** By the name in SQL of the snapshot that was found. */
    final SortedMap<String, Integer> unusedLookups = new TreeMap<>();

    boolean inDoubt;
  }

  private final Map<TableName, Tally> tallies = new HashMap<>();

  synchronized void lookedUp(TableName table, String snapshot) {
    tally(table).unusedLookups.merge(snapshot, 1, Integer::sum);
  }

  /** This uses two lookups: one to validate, and one to plan. */
  synchronized void planned(TableName table, String snapshot) {
    Tally tally = tally(table);
    tally.unusedLookups.computeIfPresent(snapshot, (unused, count) -> count > 2 ? count - 2 : null);
    tally.inDoubt &= !tally.unusedLookups.isEmpty();
  }

  /** Returns the check to run once the plan is complete. */
  synchronized Runnable scanned(LakeName name) {
    Tally tally = tally(name.table());
    tally.inDoubt |= !tally.unusedLookups.isEmpty() && !name.isInThePast();
    return () -> check(name.table(), tally);
  }

  /** For the end of a statement that runs no job. Scans that were made keep their tallies. */
  synchronized void forget() {
    tallies.clear();
  }

  /** The optimizer keeps only one of two equal scans, which may be from an earlier query. */
  private synchronized void check(TableName table, Tally own) {
    Tally latest = tallies.remove(table);
    if (latest != null && latest.inDoubt) {
      own.unusedLookups.putAll(latest.unusedLookups);
      own.inDoubt = true;
    }
    if (own.inDoubt) {
      throw new FirnException(
          "Flink may read the present of "
              + table
              + " in place of its past, since it ignores FOR SYSTEM_TIME AS OF before an alias and in a view. Write `"
              + own.unusedLookups.firstKey()
              + "` for the table and the clause, or use a hint with 'as-of-timestamp'. If only an earlier statement had the clause, run this one again");
    }
  }

  private Tally tally(TableName table) {
    return tallies.computeIfAbsent(table, unused -> new Tally());
  }
}
