package dev.firn.internal.ingest.debezium;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.json.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * When the database went on with a log that has lower positions.
 *
 * <p>After a failover, the changes of a Kafka partition share its floor as their position. That
 * orders the changes of a row, but does not say which of two events has the newer columns. For the
 * {@link ColumnHistory}, each log therefore gets a range of positions above that of the log before.
 *
 * @param timesMillis for each new log in turn, the time of the first event that is known to be in
 *     it
 */
record Failovers(List<Long> timesMillis) {
  static final String PROPERTY = "firn.ingest.failovers";
  static final Failovers NONE = new Failovers(List.of());

  /** Enough for the six digits of a binlog's number, and for the other databases' positions. */
  private static final long POSITIONS_PER_LOG = 1L << 57;

  static Failovers in(Map<String, String> properties) {
    String value = properties.get(PROPERTY);
    try {
      return value == null
          ? NONE
          : new Failovers(Json.parse(value).valueStream().map(JsonNode::asLong).toList());
    } catch (FirnException e) {
      throw new Refusal("The table property '" + PROPERTY + "' is damaged: " + e.getMessage());
    }
  }

  /** Whether a result of {@link #columnPosition} is of a later log than the first. */
  static boolean isAfterFailover(long columnPosition) {
    return columnPosition >= POSITIONS_PER_LOG;
  }

  /** With the failover that an event shows, if any. Each partition shows it at another time. */
  Failovers after(PartitionState before, Envelope event, SourcePosition source) {
    ResendDetector last = before.resends();
    if (event.isIncremental()
        || !last.isLeftBy(source)
        || source.point() >= last.point()
        || countUntil(source.timeMillis()) > countUntil(last.timeMillis())) {
      return this;
    }
    TreeSet<Long> times = new TreeSet<>(timesMillis);
    Long seenLater = times.higher(source.timeMillis());
    if (seenLater != null) {
      times.remove(seenLater);
    }
    times.add(source.timeMillis());
    if (times.size() > Long.MAX_VALUE / POSITIONS_PER_LOG) {
      throw new Refusal(
          "The database's log positions have gone back "
              + times.size()
              + " times, which is more than one table can keep in order. Mirror into a new table");
    }
    return new Failovers(List.copyOf(times));
  }

  /** Orders an event's columns among those of all partitions. {@code state} is the one after it. */
  long columnPosition(PartitionState state, Envelope event, SourcePosition source) {
    ResendDetector last = state.resends();
    long log = countUntil(Math.max(source.timeMillis(), last.timeMillis()));
    if (log == 0) {
      return state.position();
    }
    // The rows of an incremental snapshot may have no position of their own.
    long point = event.isIncremental() ? Math.max(source.point(), last.point()) : source.point();
    return log * POSITIONS_PER_LOG + point;
  }

  int countUntil(long timeMillis) {
    int count = 0;
    while (count < timesMillis.size() && timesMillis.get(count) <= timeMillis) {
      count++;
    }
    return count;
  }

  String toProperty() {
    return timesMillis.toString();
  }
}
