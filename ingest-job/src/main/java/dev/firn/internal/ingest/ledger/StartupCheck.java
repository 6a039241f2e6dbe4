package dev.firn.internal.ingest.ledger;

import dev.firn.FirnException;
import dev.firn.internal.data.upsert.MirrorState;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.ingest.naming.RoutingKey;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.progress.BatchId;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Brings the table's offsets in line with the feed before a job is submitted. A flag that accepts a
 * gap or a repeat must name the snapshot at which the offsets stand, so one that is left in a
 * script accepts no later one.
 */
public record StartupCheck(
    IngestTables tables,
    @Nullable Long acceptedLoss,
    @Nullable Long acceptedReplay,
    @Nullable Long acceptedSkip,
    QuarantineRepair quarantineRepair,
    Consumer<String> progress) {
  /** The summary key for what an accepted loss has passed over. */
  static final String LOST = "firn.ingest.lost";

  public void prepare(ResumePoint.Finder feed) throws IOException {
    Table main = tables.open();
    LedgerLink.refuse(main, tables.job());
    Optional<Offsets> offsets = Offsets.read(main.metadata(), tables.job());
    boolean mayLose = offsets.filter(found -> names(acceptedLoss, found)).isPresent();
    if (!tables.hasPendingTables(main)) {
      settle(main, mayLose);
    }

    Map<Log, Position> recorded = Offsets.positionsOf(offsets);
    Map<Log, Position> positions = new HashMap<>(recorded);
    Map<Log, String> losses = new HashMap<>();
    // A replay has nothing to rewind, since the repair puts its records back in the quarantine.
    boolean isRolledBack = !tables.isReplay(main.metadata()) && tables.isRolledBack(main);
    if (isRolledBack) {
      positions.putAll(afterRollback(main, offsets.orElseThrow()));
      keepBeforeCuts(feed.from(recorded, Offsets.patternOf(offsets)), positions, losses);
    } else {
      MirrorState.requireWaitingChanges(main.metadata());
    }

    ResumePoint resumption = feed.from(positions, Offsets.patternOf(offsets));
    losses.putAll(resumption.losses());
    if (!losses.isEmpty()) {
      String reasons = ResumePoint.describe(losses.values());
      if (!mayLose) {
        throw new Refusal(
            "Refusing to resume from the offsets in "
                + main
                + ": "
                + reasons
                + ". To continue with the records that Kafka still has, set --accept-loss "
                + offsets.orElseThrow().stamp().snapshotId());
      }
      progress.accept("Continuing as --accept-loss allows, although " + reasons);
    }
    forgetReplacedTopics(positions, resumption.starts());
    resumption.deleted().stream()
        .map(Log::topic)
        .distinct()
        .forEach(topic -> progress.accept("Forgetting the deleted topic " + topic));
    positions.keySet().removeAll(resumption.deleted());
    positions.putAll(resumption.starts());
    Map<Log, QuarantineRepair.Range> ranges = new HashMap<>();
    positions.forEach(
        (log, at) -> {
          long end = isRolledBack ? recorded.getOrDefault(log, at).offset() : at.offset();
          ranges.put(log, new QuarantineRepair.Range(at.offset(), end));
        });
    long id =
        offsets
            .map(found -> found.stamp().snapshotId())
            .or(() -> main.metadata().history().current().map(Snapshot::snapshotId))
            .orElse(0L);
    Optional<QuarantineRepair.Result> repair = repair(main, null, ranges, id);
    boolean hasLostCommits = isRolledBack || (repair.isPresent() && tables.hasLostReplay(main));
    if (hasLostCommits
        || repair.isPresent()
        || !positions.equals(recorded)
        || !Objects.equals(resumption.pattern(), Offsets.patternOf(offsets))) {
      move(
          main,
          offsets,
          positions,
          resumption.pattern(),
          losses.values(),
          repair,
          attempt -> {
            if (isRolledBack) {
              new Rewind(tables, attempt.base().history(), offsets.orElseThrow())
                  .moveMirrorState(attempt, names(acceptedReplay, offsets.orElseThrow()));
            } else if (hasLostCommits) {
              // Only a replay has lost commits, so the mirror's offsets and state stay.
              MirrorState.acceptSkip(attempt, List.of());
            }
          });
    }
  }

  /** The same flags, for one of a job's many tables. */
  StartupCheck forTables(IngestTables other) {
    return new StartupCheck(
        other, acceptedLoss, acceptedReplay, acceptedSkip, quarantineRepair, progress);
  }

  /** Comes before the {@link #move} that confirms it. */
  Optional<QuarantineRepair.Result> repair(
      @Nullable Table table,
      @Nullable RoutingKey routingKey,
      Map<Log, QuarantineRepair.Range> ranges,
      long consentId)
      throws IOException {
    boolean mayLose =
        Objects.equals(acceptedLoss, consentId) || Objects.equals(acceptedSkip, consentId);
    return quarantineRepair.run(
        new QuarantineRepair.Request(tables, table, routingKey, ranges, consentId, mayLose));
  }

  private static boolean names(@Nullable Long consent, Offsets offsets) {
    return consent != null && consent == offsets.stamp().snapshotId();
  }

  private Map<Log, Position> afterRollback(Table main, Offsets offsets) {
    boolean replays = names(acceptedReplay, offsets);
    boolean skips = names(acceptedSkip, offsets);
    if (replays && skips) {
      throw new FirnException("Set either --accept-replay or --accept-skip, not both");
    }
    if (!replays && !skips) {
      throw tables.rolledBack(offsets);
    }
    Rewind rewind = new Rewind(tables, main.metadata().history(), offsets);
    return replays ? rewind.toReplay() : rewind.toSkip();
  }

  /**
   * Moves positions back to where their logs were cut. Cuts are found from the positions before the
   * rewind, since only those have their last records.
   */
  private static void keepBeforeCuts(
      ResumePoint unwound, Map<Log, Position> positions, Map<Log, String> losses) {
    losses.putAll(unwound.losses());
    for (Log log : unwound.losses().keySet()) {
      Position start = unwound.starts().get(log);
      if (start != null) {
        positions.computeIfPresent(
            log,
            (same, at) ->
                at.identity().equals(start.identity()) && start.offset() < at.offset()
                    ? start
                    : at);
      }
    }
  }

  /**
   * A topic that was created anew may have fewer partitions, and the table keeps one id for all.
   */
  private static void forgetReplacedTopics(
      Map<Log, Position> positions, Map<Log, Position> starts) {
    Map<String, String> identities = new HashMap<>();
    starts.forEach((log, start) -> identities.put(log.topic(), start.identity()));
    positions
        .entrySet()
        .removeIf(
            old -> {
              String identity = identities.get(old.getKey().topic());
              return identity != null && !identity.equals(old.getValue().identity());
            });
  }

  void settle(Table main, boolean mayLose) throws IOException {
    try {
      tables.settle(main);
    } catch (Refusal e) {
      if (!mayLose) {
        throw e;
      }
      PendingQuarantine pending =
          PendingQuarantine.read(main.metadata(), tables.job()).orElseThrow(() -> e);
      progress.accept(
          "Discarding "
              + pending.records()
              + " records for "
              + pending.table()
              + ", as --accept-loss allows");
      pending.clear(main, tables.job());
    }
  }

  /**
   * Commits new offsets with an empty snapshot, since a catalog detects a conflict on a branch but
   * not on a property.
   */
  void move(
      Table main,
      Optional<Offsets> from,
      Map<Log, Position> positions,
      @Nullable String pattern,
      Collection<String> losses,
      Optional<QuarantineRepair.Result> repair,
      Operation alongside)
      throws IOException {
    String run = UUID.randomUUID().toString();
    Map<String, String> summary = LedgerEntry.NONE.summary();
    summary.put("firn.sink-id", tables.sink().name());
    repair.ifPresent(done -> summary.put(QuarantineRepair.SUMMARY_KEY, done.id()));
    Optional<Offsets> ofReplay =
        repair.isPresent() && !tables.isReplay(main.metadata()) && tables.hasLostReplay(main)
            ? Offsets.read(main.metadata(), IngestTables.REPLAY_JOB)
            : Optional.empty();
    if (!losses.isEmpty()) {
      summary.put(LOST, ResumePoint.describe(losses));
    }
    List<String> topics = positions.keySet().stream().map(Log::topic).distinct().toList();
    CommitLoop.commit(
        main,
        attempt -> {
          if (!Offsets.read(attempt.base(), tables.job()).equals(from)) {
            throw new FirnException(
                "The ingest job '"
                    + tables.job()
                    + "' is already writing to "
                    + main
                    + ". Stop it, or give this one another --name");
          }
          repair.ifPresent(done -> done.requireNewest(attempt.base()));
          Rollbacks.recordSinceLastSink(attempt, SnapshotRef.MAIN);
          alongside.prepare(attempt);
          SnapshotStamp stamp =
              SnapshotStamp.of(MirrorState.addEmptySnapshot(attempt, summary, topics));
          record(attempt, tables, new Offsets(stamp, run, positions, pattern));
          // The repair has dealt with the replay's part of the rollback too.
          ofReplay.ifPresent(
              old ->
                  record(
                      attempt, tables.forReplay(), new Offsets(stamp, run, old.positions(), null)));
        });
    if (repair.isPresent()) {
      repair.get().fenceRivals(tables);
    }
  }

  private static void record(Attempt attempt, IngestTables job, Offsets offsets) {
    attempt.add(offsets.toUpdate(job.job()));
    attempt.add(
        new SinkProgress(
                new BatchId(offsets.run(), 0),
                offsets.stamp(),
                SinkProgress.watermark(attempt.base(), job.sink()).orElse(null),
                List.of())
            .toUpdate(job.sink()));
  }
}
