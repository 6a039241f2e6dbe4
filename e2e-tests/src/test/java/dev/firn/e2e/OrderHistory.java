package dev.firn.e2e;

import dev.firn.e2e.Orders.Change;
import dev.firn.e2e.Orders.Order;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Every version that the orders of one Kafka partition have had. Version N is what the first N
 * changes leave. A checkpoint cuts a partition between two changes, so each snapshot of the table
 * must hold exactly one of these versions.
 */
final class OrderHistory {
  /** Sums that a lost, repeated or outdated row would change. orders.py works out the same. */
  record Checksum(long rows, long ids, long idsTimesCents) {
    static final Checksum EMPTY = new Checksum(0, 0, 0);

    private Checksum plus(int sign, Order order) {
      return order == null
          ? this
          : new Checksum(
              rows + sign,
              ids + sign * order.id(),
              idsTimesCents + sign * order.id() * order.cents());
    }
  }

  private final List<Checksum> checksums = new ArrayList<>(List.of(Checksum.EMPTY));

  /** For each id, the versions that have changed it, with the order or with null for a delete. */
  private final Map<Long, NavigableMap<Integer, Order>> changesById = new HashMap<>();

  synchronized void add(Change change) {
    int version = checksums.size();
    checksums.add(checksums.get(version - 1).plus(-1, change.before()).plus(1, change.after()));
    changesById.computeIfAbsent(change.id(), id -> new TreeMap<>()).put(version, change.after());
  }

  synchronized int lastVersion() {
    return checksums.size() - 1;
  }

  /** The first version from this one on that has the checksum. Fails if there is none. */
  synchronized int versionWith(Checksum checksum, int from) {
    int later = checksums.subList(from, checksums.size()).indexOf(checksum);
    if (later < 0) {
      throw new AssertionError(
          "From version %d on, the orders have never had %s. It last held in version %d"
              .formatted(from, checksum, checksums.lastIndexOf(checksum)));
    }
    return from + later;
  }

  /** The same for the order that an id has, which is null if it has none. */
  synchronized int versionWith(long id, Order order, int from) {
    NavigableMap<Integer, Order> changes =
        changesById.getOrDefault(id, Collections.emptyNavigableMap());
    Map.Entry<Integer, Order> atFrom = changes.floorEntry(from);
    if (Objects.equals(order, atFrom == null ? null : atFrom.getValue())) {
      return from;
    }
    return changes.tailMap(from, false).entrySet().stream()
        .filter(change -> Objects.equals(order, change.getValue()))
        .map(Map.Entry::getKey)
        .findFirst()
        .orElseThrow(
            () ->
                new AssertionError(
                    "From version %d on, order %d has never been %s. Its changes are %s"
                        .formatted(from, id, order, changes)));
  }
}
