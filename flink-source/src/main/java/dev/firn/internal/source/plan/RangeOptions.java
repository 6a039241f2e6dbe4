package dev.firn.internal.source.plan;

import dev.firn.FirnException;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.ReadStart;
import dev.firn.internal.table.scan.SnapshotChoice;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.ValueText;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The options that say which snapshots are read. Those that contradict each other are refused. */
public final class RangeOptions {
  public static final String CHANGELOG = ReadOptions.CHANGELOG;
  static final String SKIP_DELETES = "streaming-skip-delete-snapshots";
  static final String SKIP_OVERWRITES = "streaming-skip-overwrite-snapshots";
  static final String STRATEGY = "starting-strategy";

  private static final String SNAPSHOT_ID = "snapshot-id";
  private static final String AS_OF = "as-of-timestamp";
  private static final String BRANCH = "branch";
  private static final String TAG = "tag";
  private static final String START_ID = "start-snapshot-id";
  private static final String START_TAG = "start-tag";
  private static final String START_TIME = "start-snapshot-timestamp";
  private static final String END_ID = "end-snapshot-id";
  private static final String END_TAG = "end-tag";

  static final List<String> NAMES =
      List.of(
          CHANGELOG,
          SKIP_DELETES,
          SKIP_OVERWRITES,
          STRATEGY,
          SNAPSHOT_ID,
          AS_OF,
          BRANCH,
          TAG,
          START_ID,
          START_TAG,
          START_TIME,
          END_ID,
          END_TAG);

  /** As the Iceberg connector names them. */
  private enum Strategy {
    TABLE_SCAN_THEN_INCREMENTAL,
    INCREMENTAL_FROM_LATEST_SNAPSHOT,
    INCREMENTAL_FROM_LATEST_SNAPSHOT_EXCLUSIVE,
    INCREMENTAL_FROM_EARLIEST_SNAPSHOT,
    INCREMENTAL_FROM_SNAPSHOT_ID,
    INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP
  }

  private final TableProperties options;
  private final boolean streaming;
  private final String branch;

  RangeOptions(TableProperties options) {
    this.options = options;
    streaming = options.flag(ReadOptions.STREAMING, false);
    branch = options.get(BRANCH).orElse(SnapshotRef.MAIN);
    atMostOne(SNAPSHOT_ID, AS_OF, TAG, START_ID, START_TAG, START_TIME);
    atMostOne(SNAPSHOT_ID, AS_OF, TAG, END_ID, END_TAG);
    atMostOne(SNAPSHOT_ID, TAG, BRANCH);
    List<String> misplaced =
        streaming ? given(SNAPSHOT_ID, AS_OF, TAG, END_ID, END_TAG) : given(STRATEGY);
    if (!misplaced.isEmpty()) {
      throw new FirnException(
          "The option '"
              + misplaced.get(0)
              + "' needs '"
              + ReadOptions.STREAMING
              + "' = '"
              + !streaming
              + "'");
    }
    if (!given(END_ID, END_TAG).isEmpty() && !hasStart()) {
      throw new FirnException(
          "The option '"
              + given(END_ID, END_TAG).get(0)
              + "' needs '"
              + START_ID
              + "', '"
              + START_TAG
              + "' or '"
              + START_TIME
              + "'. To read all of a snapshot, use '"
              + SNAPSHOT_ID
              + "' or '"
              + TAG
              + "'");
    }
  }

  Schema schema(TableMetadata table) {
    return choice().schema(table);
  }

  ReadRange resolve(TableMetadata table) {
    Optional<Snapshot> chosen = choice().find(table);
    Set<String> skipped = new HashSet<>();
    if (options.flag(SKIP_DELETES, false)) {
      skipped.add(Snapshot.DELETE);
    }
    if (options.flag(SKIP_OVERWRITES, false)) {
      skipped.add(Snapshot.OVERWRITE);
    }
    boolean changelog =
        options.flag(
            CHANGELOG,
            streaming && skipped.isEmpty() && !table.schema().identifierFieldIds().isEmpty());
    if (changelog && !skipped.isEmpty()) {
      throw new FirnException(
          "A changelog cannot skip snapshots. Remove '"
              + CHANGELOG
              + "' or '"
              + given(SKIP_DELETES, SKIP_OVERWRITES).get(0)
              + "'");
    }
    if (streaming) {
      SnapshotRef ref = table.history().refs().get(branch);
      if (ref != null && !ref.isBranch()) {
        throw new FirnException("Cannot follow '" + branch + "', which is a tag, not a branch");
      }
      return new ReadRange(branch, streamingOrigin(chosen), true, null, changelog, skipped);
    }
    if (!hasStart()) {
      return new ReadRange(
          branch,
          new StartStrategy.Fixed(chosen.map(ReadStart::contents).orElse(ReadStart.BEGINNING)),
          false,
          chosen.map(Snapshot::snapshotId).orElse(null),
          false,
          skipped);
    }
    Optional<Snapshot> end =
        id(END_ID)
            .map(id -> SnapshotChoice.byId(table, id))
            .or(
                () ->
                    options
                        .get(END_TAG)
                        .flatMap(tag -> new SnapshotChoice(null, tag, null).find(table)))
            .or(() -> chosen);
    Ancestry ancestry = new Ancestry(table, end);
    ReadStart start = givenOrigin(ReadStart.Kind.AFTER).resolve(ancestry);
    // Refuses now a start that is no ancestor of the end.
    ancestry.snapshotsFrom(start);
    return new ReadRange(
        branch,
        new StartStrategy.Fixed(start),
        false,
        end.map(Snapshot::snapshotId).orElse(null),
        changelog,
        skipped);
  }

  /**
   * "Latest" is fixed now, or a failover before the first checkpoint would skip rows. The others
   * are looked up only if there is no state, since what they name may be long gone when there is.
   */
  private StartStrategy streamingOrigin(Optional<Snapshot> head) {
    if (options.get(STRATEGY).isEmpty()) {
      return hasStart() ? givenOrigin(ReadStart.Kind.AFTER) : StartStrategy.Relative.CONTENTS;
    }
    Strategy strategy = strategy();
    List<String> needed =
        switch (strategy) {
          case INCREMENTAL_FROM_SNAPSHOT_ID -> List.of(START_ID, START_TAG);
          case INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP -> List.of(START_TIME);
          default -> List.of();
        };
    List<String> starts = given(START_ID, START_TAG, START_TIME);
    if (!needed.containsAll(starts) || needed.isEmpty() != starts.isEmpty()) {
      throw new FirnException(
          "The starting strategy "
              + strategy
              + (needed.isEmpty()
                  ? " does not take '" + starts.get(0) + "'"
                  : " needs '" + needed.get(0) + "'"));
    }
    return switch (strategy) {
      case TABLE_SCAN_THEN_INCREMENTAL -> StartStrategy.Relative.CONTENTS;
      case INCREMENTAL_FROM_EARLIEST_SNAPSHOT -> StartStrategy.Relative.EARLIEST;
      case INCREMENTAL_FROM_LATEST_SNAPSHOT ->
          new StartStrategy.Fixed(head.map(ReadStart::from).orElse(ReadStart.BEGINNING));
      case INCREMENTAL_FROM_LATEST_SNAPSHOT_EXCLUSIVE ->
          new StartStrategy.Fixed(head.map(ReadStart::after).orElse(ReadStart.BEGINNING));
      case INCREMENTAL_FROM_SNAPSHOT_ID, INCREMENTAL_FROM_SNAPSHOT_TIMESTAMP ->
          givenOrigin(ReadStart.Kind.FROM);
    };
  }

  private StartStrategy givenOrigin(ReadStart.Kind kind) {
    return id(START_ID)
        .<StartStrategy>map(id -> new StartStrategy.Fixed(new ReadStart(kind, id)))
        .or(() -> options.get(START_TAG).map(tag -> new StartStrategy.AtTag(kind, tag)))
        .orElseGet(() -> new StartStrategy.AtTime(millis(START_TIME).orElseThrow()));
  }

  private SnapshotChoice choice() {
    return new SnapshotChoice(
        id(SNAPSHOT_ID).orElse(null), options.get(TAG).orElse(branch), millis(AS_OF).orElse(null));
  }

  private Strategy strategy() {
    try {
      return Strategy.valueOf(
          options.get(STRATEGY).orElseThrow().strip().toUpperCase(Locale.ROOT).replace('-', '_'));
    } catch (IllegalArgumentException e) {
      throw options.invalid(STRATEGY, "one of " + List.of(Strategy.values()));
    }
  }

  private Optional<Long> id(String key) {
    try {
      return options.get(key).map(String::strip).map(Long::valueOf);
    } catch (NumberFormatException e) {
      throw options.invalid(key, "the id of a snapshot, as 'firn history' shows it");
    }
  }

  private Optional<Long> millis(String key) {
    try {
      return options
          .get(key)
          .map(String::strip)
          .map(
              text ->
                  text.matches("\\d{1,18}")
                      ? Long.parseLong(text)
                      : Math.floorDiv(
                          (Long) ValueText.parse(PrimitiveType.TIMESTAMPTZ, text),
                          Micros.PER_MILLI));
    } catch (FirnException e) {
      throw options.invalid(key, "epoch milliseconds, or a time such as 2026-03-01T07:00:00Z");
    }
  }

  private boolean hasStart() {
    return !given(START_ID, START_TAG, START_TIME).isEmpty();
  }

  private void atMostOne(String... keys) {
    List<String> given = given(keys);
    if (given.size() > 1) {
      throw new FirnException(
          "The options '" + given.get(0) + "' and '" + given.get(1) + "' cannot be used together");
    }
  }

  private List<String> given(String... keys) {
    return Stream.of(keys).filter(key -> options.get(key).isPresent()).toList();
  }
}
