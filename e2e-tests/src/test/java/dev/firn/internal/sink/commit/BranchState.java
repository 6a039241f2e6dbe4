package dev.firn.internal.sink.commit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * What a snapshot of a {@link ChangeModel}'s table must have, and what each change does to that.
 */
final class BranchState {
  private static final int ID = 0;
  private static final int VERSION = 2;

  /** Without a key, a replay may repeat an id. Each copy is then stored this much further on. */
  private static final long COPY_STEP = 1L << 32;

  /** {@code origin} is the snapshot that wrote the row, not counting UPDATE. */
  private record Stored(List<?> row, long origin) {}

  private final ChangeModel.Rule rule;
  private final Map<Long, Stored> rows = new TreeMap<>();

  /** By key, the version of its last delete. */
  private final Map<Long, Long> deletedAt = new HashMap<>();

  /** By job. */
  final Map<String, Long> lastSnapshots = new HashMap<>();

  BranchState(ChangeModel.Rule rule) {
    this.rule = rule;
  }

  BranchState copy() {
    BranchState copy = new BranchState(rule);
    copy.rows.putAll(rows);
    copy.deletedAt.putAll(deletedAt);
    copy.lastSnapshots.putAll(lastSnapshots);
    return copy;
  }

  List<List<?>> rows() {
    return rows.values().stream().<List<?>>map(Stored::row).toList();
  }

  /** A sink's change. */
  void apply(boolean deletes, List<?> change, long snapshotId) {
    long key = (Long) change.get(ID);
    long version = (Long) change.get(VERSION);
    Stored old = rule == ChangeModel.Rule.NO_KEY ? null : rows.get(key);
    long toBeat = old != null ? (Long) old.row.get(VERSION) : deletedAt.getOrDefault(key, 0L);
    if (rule == ChangeModel.Rule.SEQUENCE && version < toBeat) {
      return;
    }
    if (deletes) {
      rows.remove(key);
      deletedAt.put(key, version);
    } else {
      List<Object> row = new ArrayList<>(change);
      for (int i = 0; old != null && i < row.size(); i++) {
        row.set(i, row.get(i) == null ? old.row.get(i) : row.get(i));
      }
      put(row, snapshotId);
    }
  }

  /**
   * A DELETE or UPDATE of the rows that it has read. It has the effect of coming before the sinks'
   * changes that have overtaken it. {@code update} gives null for a row to delete.
   */
  void update(BranchState read, Predicate<List<?>> where, UnaryOperator<List<?>> update) {
    read.matching(where)
        .forEach(
            (key, seen) -> {
              Stored now = rows.get(key);
              if (now == null || now.origin != seen.origin) {
                return;
              }
              Model.require(now.equals(seen), "A statement has undone another's update of " + key);
              List<?> row = update.apply(now.row);
              if (row == null) {
                rows.remove(key);
                deletedAt.put(key, (Long) now.row.get(VERSION));
              } else {
                rows.put(key, new Stored(row, now.origin));
              }
            });
  }

  /** The row of a MERGE that found no match. */
  void insert(List<?> row, long snapshotId) {
    Model.require(!rows.containsKey((Long) row.get(ID)), "Two statements have inserted " + row);
    put(row, snapshotId);
  }

  /** An overwrite may replace only what it has seen. */
  void overwrite(BranchState read, Predicate<List<?>> scope, List<List<?>> added, long snapshotId) {
    Model.require(
        matching(scope).equals(read.matching(scope)),
        "Lost rows: an overwrite has replaced a change that came while it ran");
    delete(scope);
    added.forEach(row -> put(row, snapshotId));
  }

  void delete(Predicate<List<?>> where) {
    rows.keySet().removeAll(matching(where).keySet());
  }

  private void put(List<?> row, long snapshotId) {
    long key = (Long) row.get(ID);
    while (rule == ChangeModel.Rule.NO_KEY && rows.containsKey(key)) {
      key += COPY_STEP;
    }
    rows.put(key, new Stored(row, snapshotId));
  }

  private Map<Long, Stored> matching(Predicate<List<?>> where) {
    Map<Long, Stored> found = new TreeMap<>(rows);
    found.values().removeIf(stored -> !where.test(stored.row));
    return found;
  }
}
