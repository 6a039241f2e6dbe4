package dev.firn.internal.ingest.debezium;

import dev.firn.internal.data.upsert.MirrorState;
import dev.firn.internal.data.upsert.Truncation;
import dev.firn.internal.ingest.message.BadRecord;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.table.config.TableProperties;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@link PartitionState} of each partition of one table's topic, and the table's truncations.
 * Both are table properties that are set in the commit of the rows, so they hold for the offsets
 * too.
 */
final class PartitionStates {
  private static final String PREFIX = MirrorState.PARTITION_PREFIX;

  private final Map<Log, PartitionState> own = new HashMap<>();
  private final Map<String, PartitionState> recorded = new HashMap<>();
  private final Map<String, Truncation> truncations = new HashMap<>();
  private final Map<String, String> unreported = new HashMap<>();
  private final Map<Log, PartitionState> reported = new HashMap<>();
  private final Set<String> known = new HashSet<>();
  private @Nullable Truncation newestTruncation;
  private Failovers failovers = Failovers.NONE;

  void recall(Map<String, String> properties) {
    properties.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX)) {
            recorded.put(key, PartitionState.parse(key, value));
            known.add(key);
          }
        });
    Truncation.in(new TableProperties(properties)).forEach(this::know);
    failovers = Failovers.in(properties);
  }

  Failovers failovers() {
    return failovers;
  }

  /** The state before a message, which has this event. */
  PartitionState before(Message message, Envelope event) {
    if (message.isRetried()) {
      return PartitionState.START;
    }
    PartitionState state = own.get(message.log());
    if (state == null) {
      checkTopic(message.log());
      known.add(nameOf(message.log()));
      state = recorded.get(nameOf(message.log()));
    }
    if (state == null) {
      return PartitionState.START;
    }
    return state.offset() < message.offset() ? state : state.beforeEarlierOffset(event);
  }

  /** {@code needsFingerprint} where a repeated event would be a second row. */
  PartitionState after(
      PartitionState before,
      Message message,
      Envelope event,
      SourcePosition source,
      boolean needsFingerprint) {
    if (event.op == 'r') {
      return before.mustDrop(event, source)
          ? before
          : before.afterSnapshotRow(
              message.offset(),
              event.sentMillis,
              new SourceSnapshot(source.point(), source.timeMillis(), Fingerprint.runOf(message)),
              source.point() == before.snapshot().point() ? 0 : floorOfSnapshot(source.point()));
    }
    return before.afterChange(
        message.offset(),
        event,
        source,
        needsFingerprint ? Fingerprint.of(message, event) : Fingerprint.NONE,
        Math.max(
            floorOfTruncation(event, source), floorOfMovedKey(before, message, event, source)));
  }

  /**
   * For the row of a snapshot in a table without a key: the position and the step below which the
   * rows must go, since the snapshot has them again. Empty if the row tells nothing new.
   */
  Optional<List<Long>> endOfReplacedRows(
      PartitionState before, PartitionState after, Envelope event) {
    SourceSnapshot snapshot = after.snapshot();
    boolean isFirstRow = event.isFirstOfSnapshot();
    Optional<Long> earlierAttempt =
        states()
            .map(PartitionState::snapshot)
            .filter(other -> snapshot.isAnotherAttemptThan(other, isFirstRow))
            .map(other -> Math.min(other.step(), snapshot.step()))
            .max(Long::compare);
    if (earlierAttempt.isPresent()) {
      return Optional.of(List.of(snapshot.point(), earlierAttempt.get() + 1));
    }
    if (snapshot.point() == before.snapshot().point()) {
      return Optional.empty();
    }
    return Optional.of(startOf(after));
  }

  /** The position and the step below those of all the rows of a partition's last snapshot. */
  List<Long> startOf(PartitionState state) {
    // Other partitions may not have raised the snapshot's position as far as this one.
    return List.of(
        known.size() == 1 ? state.position() : state.snapshot().point(), SourceSnapshot.LEAST_STEP);
  }

  /**
   * Whether the table has rows from before a snapshot, and the connector may have been away since.
   * One run of it sends all the changes between its snapshots.
   */
  boolean mayHaveMissedDeletes(PartitionState before, SourceSnapshot snapshot) {
    if (states().map(PartitionState::snapshot).anyMatch(snapshot::isInRunOf)) {
      return false;
    }
    return (before.greatestOfRows() >= 0
            && !snapshot.continues(before.snapshot(), before.step() != 0))
        || states()
            .anyMatch(
                other ->
                    other.snapshot().point() >= 0 && other.greatestOfRows() < snapshot.point());
  }

  /**
   * The position and the step with which a replayed event takes the place of {@code last}, the
   * newest change of its key, and still gives way to any that follows.
   */
  List<Long> inPlaceOf(Message last, Envelope event, PartitionState replayed, boolean keepsStep) {
    SourcePosition source = SourcePosition.of(event);
    PartitionState first = after(PartitionState.START, last, event, source, false);
    if (newestTruncation != null
        && newestTruncation.timeMillis() >= source.timeMillis()
        && newestTruncation.before().get(0) > first.position()) {
      return List.of(replayed.position(), replayed.step());
    }
    PartitionState partition = recorded.getOrDefault(nameOf(last.log()), PartitionState.START);
    if (source.isPostgres() && event.op != 'r' && partition.resends().isOnNewerLogThan(source)) {
      return List.of(first.position(), first.step());
    }
    if (!source.isPostgres() || event.op == 'r' || first.position() <= partition.floor()) {
      return List.of(Math.max(first.position(), partition.floor()), first.step());
    }
    // Its transaction's floor was no higher than the commit before it.
    long position =
        Math.max(first.position(), Math.min(source.major(), partition.transactionFloor()));
    // No two records of PostgreSQL's log are this close, and half a changed key must keep its step.
    return List.of(position + 1, keepsStep ? replayed.step() : first.step());
  }

  void pass(Message message, PartitionState state) {
    if (!message.isRetried()) {
      own.put(message.log(), state);
    }
  }

  /** The {@link Failovers#columnPosition} of the newest row that is known to have been written. */
  long newestColumns() {
    return states().mapToLong(PartitionState::newestColumns).max().orElse(-1);
  }

  /**
   * Each partition has a property of its own, so that no reader overwrites another's newer
   * truncation.
   */
  void truncate(Log log, Truncation truncation) {
    String name = Truncation.PREFIX + log.topic() + "." + log.partition();
    if (know(name, truncation)) {
      unreported.put(name, truncation.toProperty());
    }
  }

  /** For one that is not from an event at hand, and so may be in the table already. */
  void truncateOnce(String suffix, Truncation truncation) {
    String name = Truncation.PREFIX + suffix;
    if (!truncation.equals(truncations.get(name)) && know(name, truncation)) {
      unreported.put(name, truncation.toProperty());
    }
  }

  /** What has changed since the last call. */
  Map<String, String> takeProperties() {
    Map<String, String> properties = new HashMap<>(unreported);
    unreported.clear();
    own.forEach(
        (log, state) -> {
          if (!state.equals(reported.put(log, state))) {
            properties.put(nameOf(log), state.toProperty());
          }
        });
    return properties;
  }

  /**
   * A partition that is added after a failover has seen no position go back, but its keys have rows
   * at the floors of the partitions that they came from.
   */
  private long floorOfMovedKey(
      PartitionState before, Message message, Envelope event, SourcePosition source) {
    boolean mayHaveMoved =
        before.floor() == 0
            && (event.op == 'u' || event.op == 'd')
            && !message.isRetried()
            && failovers.countUntil(source.timeMillis()) > 0
            && !before.resends().isLeftBy(source)
            && (newestTruncation == null || newestTruncation.timeMillis() < source.timeMillis());
    return mayHaveMoved && states().anyMatch(PartitionState::isAheadOfLog)
        ? states().mapToLong(PartitionState::greatest).max().orElseThrow() + 1
        : 0;
  }

  /** What has happened since a truncation must stay, even if its position is lower. */
  private long floorOfTruncation(Envelope event, SourcePosition source) {
    Truncation newest = newestTruncation;
    if (newest == null) {
      return 0;
    }
    // A snapshot has every change that was sent before it, and none that is sent after it.
    boolean isOfSnapshot = isOfSnapshot(newest);
    boolean isLater =
        isOfSnapshot
            ? event.sentMillis >= newest.timeMillis()
            : source.timeMillis() > newest.timeMillis();
    return isLater ? newest.before().get(0) + (isOfSnapshot ? 0 : 1) : 0;
  }

  /**
   * A snapshot truncates above its own point if the log has gone back, as after a restore. Its rows
   * in a partition that starts later must not fall below that.
   */
  private long floorOfSnapshot(long point) {
    Map<String, PartitionState> byName = new HashMap<>(recorded);
    own.forEach((log, state) -> byName.put(nameOf(log), state));
    return byName.entrySet().stream()
        .filter(named -> named.getValue().snapshot().point() == point)
        .map(named -> Truncation.PREFIX + named.getKey().substring(PREFIX.length()))
        .flatMap(name -> Stream.ofNullable(truncations.get(name)))
        .filter(PartitionStates::isOfSnapshot)
        .mapToLong(truncation -> truncation.before().get(0))
        .max()
        .orElse(0);
  }

  private static boolean isOfSnapshot(Truncation truncation) {
    return truncation.before().get(1) < 0;
  }

  private Stream<PartitionState> states() {
    return Stream.concat(own.values().stream(), recorded.values().stream());
  }

  /** The events of two sources would drop each other's columns, and truncate each other's rows. */
  private void checkTopic(Log log) {
    for (String other : known) {
      String topic = other.substring(PREFIX.length(), other.lastIndexOf('.'));
      if (!topic.equals(log.topic())) {
        throw new BadRecord(
            "Its table mirrors the topic " + topic,
            "Give each topic a table of its own, with a placeholder such as {source.table} in --table");
      }
    }
  }

  /** Returns false for a truncation that is older than the one with its name. */
  private boolean know(String name, Truncation truncation) {
    if (isOlder(truncation, truncations.get(name))) {
      return false;
    }
    truncations.put(name, truncation);
    if (truncation.clearedId() == null && !isOlder(truncation, newestTruncation)) {
      newestTruncation = truncation;
    }
    return true;
  }

  private static boolean isOlder(Truncation truncation, @Nullable Truncation other) {
    if (other == null) {
      return false;
    }
    int order = Long.compare(truncation.before().get(0), other.before().get(0));
    return order != 0 ? order < 0 : truncation.before().get(1) < other.before().get(1);
  }

  private static String nameOf(Log log) {
    return PREFIX + log.topic() + "." + log.partition();
  }
}
