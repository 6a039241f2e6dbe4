package dev.firn.internal.ingest.replay;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.ingest.feed.Feed;
import dev.firn.internal.ingest.feed.ReplayFeed;
import dev.firn.internal.ingest.ledger.CommitGuard;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.replay.QuarantineChange.Release;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Replays the bad records of one table.
 *
 * <ol>
 *   <li>A {@link ReplayClaim} in the quarantine fixes the rows, and numbers them.
 *   <li>They go through the ingest job in parts. Each part is one commit, which moves the table's
 *       offset in the claim's log, and sets the records that are still bad aside again.
 *   <li>One commit of the quarantine deletes the claimed rows, and the claim.
 * </ol>
 *
 * <p>Whoever finds a claim goes on with it from the table's offset, so a replay can be killed at
 * any moment, and two can run at once.
 *
 * @param tables those of the job {@link IngestTables#REPLAY_JOB}
 * @param ledgerOffsets how far a job with many tables has read each log
 */
public record TableReplay(
    IngestTables tables,
    Table quarantine,
    SourceRecords source,
    Map<Log, Long> ledgerOffsets,
    Runner runner) {

  /** A part travels in the job's graph. */
  private static final long PART_BYTES = 16 << 20;

  private static final int MAX_PLANS = 20;

  /** Runs the ingest job on a feed, to its end. */
  public interface Runner {
    void run(Feed feed) throws Exception;
  }

  /** The tables for which a replay is under way, or was interrupted. */
  public static Set<String> unfinished(TableMetadata quarantine) {
    return ReplayClaim.targets(quarantine);
  }

  /** Refuses while a job may read the records of these topics again. */
  public static void refuseRollback(Table table, Predicate<String> isOwnTopic) {
    ReplayGuard.refuseRollback(table.metadata(), table.toString(), isOwnTopic);
  }

  public ReplayResult run(Predicate<String> isOwnTopic) throws Exception {
    String target = tables.address().toString();
    ReplayResult before = ReplayResult.NONE;
    Optional<ReplayClaim> left = ReplayClaim.read(quarantine.refresh(), tables.uuid());
    if (left.isPresent()) {
      // What is still bad after this is counted by the next claim.
      ReplayResult finished = finish(left.get());
      before = new ReplayResult(finished.written(), finished.superseded(), 0);
    }
    quarantine.refresh();
    Set<String> topics =
        BadRows.count(quarantine).getOrDefault(target, Map.of()).keySet().stream()
            .filter(isOwnTopic)
            .collect(Collectors.toSet());
    Optional<ReplayClaim> claim =
        topics.isEmpty()
            ? Optional.empty()
            : ReplayClaim.take(quarantine, tables.uuid(), target, topics);
    return claim.isEmpty() ? before : before.plus(finish(claim.get()));
  }

  private ReplayResult finish(ReplayClaim claim) throws Exception {
    Set<UUID> records = new HashSet<>();
    long superseded = 0;
    try (BadRows rows = claim.rows(quarantine)) {
      List<Message> part = new ArrayList<>();
      long from = 0;
      long bytes = 0;
      for (BadRow row = rows.next(); row != null; row = rows.next()) {
        if (claim.covers(row) && records.add(row.recordId())) {
          part.add(row.message());
          bytes += part.get(part.size() - 1).heapBytes();
        }
        if (bytes >= PART_BYTES) {
          superseded += store(claim, from, part);
          from += part.size();
          part.clear();
          bytes = 0;
        }
      }
      superseded += store(claim, from, part);
    }
    claim.release(
        quarantine,
        records.size(),
        JobRecord.stampOf(tables.open().metadata(), tables.job()).orElse(Release.NO_SNAPSHOT));
    long stillBad = waiting(claim, BadRow::recordId).stream().filter(records::contains).count();
    return new ReplayResult(
        Math.max(0, records.size() - superseded - stillBad), superseded, stillBad);
  }

  /** Returns how many of the messages were superseded. */
  private long store(ReplayClaim claim, long from, List<Message> part) throws Exception {
    long to = from + part.size();
    for (int plans = 1; ; plans++) {
      long offset = offsetIn(claim);
      if (offset >= to) {
        return 0;
      }
      ReplayPlanner.Plan plan = plan(claim, part.subList((int) (offset - from), part.size()));
      try {
        CommitGuard guard =
            new ReplayGuard(requireNonNull(tables.quarantine()).address(), claim, plan.guard());
        runner.run(ReplayFeed.of(claim.log(), offset, to, plan.messages(), guard));
      } catch (Exception e) {
        // Another replay of the same claim may have been faster.
        boolean isOvertaken =
            Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                .anyMatch(
                    cause -> String.valueOf(cause.getMessage()).contains(ConflictCheck.OVERTAKEN));
        if (offsetIn(claim) == offset && (!isOvertaken || plans >= MAX_PLANS)) {
          throw e;
        }
        continue;
      }
      long reached = offsetIn(claim);
      if (reached >= to) {
        return plan.superseded();
      }
      if (reached == offset) {
        throw new IllegalStateException("A replay has ended without a commit to " + claim.target());
      }
    }
  }

  private ReplayPlanner.Plan plan(ReplayClaim claim, List<Message> messages) throws IOException {
    Table table = tables.open();
    if (table.metadata().schema().identifierFieldIds().isEmpty()) {
      return new ReplayPlanner.Plan(messages, 0, CommitGuard.NONE);
    }
    Set<String> places = waiting(claim, row -> place(row.message()));
    return new ReplayPlanner(source, tables.address(), table)
        .plan(messages, ledgerOffsets, message -> places.contains(place(message)));
  }

  /** This also gives the quarantine the records that the last part has set aside. */
  private long offsetIn(ReplayClaim claim) throws IOException {
    return tables.resume().getOrDefault(claim.log(), new Position(0, "")).offset();
  }

  /** Something of each row that the quarantine has for the table now. */
  private <T> Set<T> waiting(ReplayClaim claim, Function<BadRow, T> trait) throws IOException {
    quarantine.refresh();
    return quarantine.readCurrent(
        version -> {
          Set<T> found = new HashSet<>();
          try (BadRows rows =
              BadRows.of(
                  quarantine.storage(), version, version.history().current(), claim.target())) {
            for (BadRow row = rows.next(); row != null; row = rows.next()) {
              found.add(trait.apply(row));
            }
          }
          return found;
        });
  }

  private static String place(Message message) {
    return message.log().at(message.offset());
  }
}
