package dev.firn.internal.ingest.ledger;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.ingest.naming.TableTemplate;
import dev.firn.internal.table.load.Table;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Lets a table that differs from its ledger go on, as {@code --accept-replay} or {@code
 * --accept-skip} allows.
 *
 * @param replays whether the missing records are to be read again
 */
record TableReset(StartupCheck flags, TableMismatch mismatch, boolean replays) {
  /** Takes what the table has out of a reread, and adds what it is to read again. */
  Reread applyTo(
      Reread reread, Map<Log, Position> job, ResumePoint.Finder feed, TableTemplate template)
      throws IOException {
    Map<Log, Position> kept = keptOffsets();
    Map<Log, Long> missing =
        replays
            ? missingOffsets(kept, job, feed, template)
            : overlapsPending(kept) ? pendingOffsets(kept) : Map.of();
    Optional.ofNullable(mismatch.table()).ifPresent(Table::release);
    String name = mismatch.member().name();
    return reread.minus(name, kept).plus(name, missing, job);
  }

  /** The first offset that the table lacks, of each log that may have records for it. */
  private Map<Log, Long> missingOffsets(
      Map<Log, Position> kept,
      Map<Log, Position> job,
      ResumePoint.Finder feed,
      TableTemplate template)
      throws IOException {
    Map<Log, Long> missing = new HashMap<>();
    Table table = mismatch.table();
    if (table == null || mismatch.kind() == TableMismatch.Kind.BEHIND) {
      Map<Log, Position> first = feed.from(Map.of(), null).starts();
      Optional<String> topic = template.onlyTopic(mismatch.member().routingKey());
      job.forEach(
          (log, at) -> {
            Position own = kept.get(log);
            if (own != null && Reread.isSameLog(log, own, at)) {
              missing.put(log, own.offset());
            } else if (topic.isEmpty() || topic.get().equals(log.topic())) {
              missing.put(log, log.isFile() ? 1 : first.getOrDefault(log, at).offset());
            }
          });
      return missing;
    }
    missing.putAll(pendingOffsets(kept));
    Offsets.positionsOf(Offsets.read(table.metadata(), flags.tables().job()))
        .forEach(
            (log, had) -> {
              Position own = kept.getOrDefault(log, had);
              Position at = job.get(log);
              if (own.offset() < had.offset() && at != null && Reread.isSameLog(log, own, at)) {
                missing.put(log, own.offset());
              }
            });
    return missing;
  }

  /** The first offsets of the table's pending part that it does not have. */
  private Map<Log, Long> pendingOffsets(Map<Log, Position> kept) {
    Map<Log, Long> starts = new HashMap<>();
    pendingSpans()
        .forEach(
            (log, span) -> {
              Position own = kept.get(log);
              boolean isSameLog = own != null && Reread.isSameLog(log, own, span.to());
              starts.put(
                  log,
                  isSameLog ? Math.max(span.from(), requireNonNull(own).offset()) : span.from());
            });
    return starts;
  }

  /** Undoing a rollback can bring back rows that the pending part has too. */
  private boolean overlapsPending(Map<Log, Position> kept) {
    Map<Log, Long> starts = pendingOffsets(kept);
    return pendingSpans().entrySet().stream()
        .anyMatch(span -> starts.getOrDefault(span.getKey(), 0L) > span.getValue().from());
  }

  private Map<Log, OffsetRange> pendingSpans() {
    PendingTables.Part pending = mismatch.pending();
    return pending == null ? Map.of() : pending.entry().spans();
  }

  /**
   * Commits the table's offsets and a link that shuts out a zombie, and returns what the ledger
   * must then record. If the ledger's commit fails, the two still differ, and the next start asks
   * again.
   */
  TableRegistry.Member commit(LedgerLink link, Reread reread, long consentId) throws IOException {
    TableRegistry.Member member = mismatch.member();
    Table table = mismatch.table();
    StartupCheck own = flags.forTables(ownTables());
    if (table == null) {
      own.repair(null, member.routingKey(), reread.ranges(member.name()), consentId);
      return member.at(null, 0);
    }
    String job = flags.tables().job();
    Map<Log, Position> positions = keptOffsets();
    PendingTables.Part pending = mismatch.pending();
    if (pending != null
        && LedgerLink.batchIn(table.metadata(), flags.tables()) != pending.previous()) {
      throw new FirnException(
          "The ingest job '" + job + "' is still writing to " + table + ". Stop it first");
    }
    boolean staysPending =
        pending != null
            && !replays
            && !overlapsPending(positions)
            && MemberTables.lostFile(table, pending).isEmpty();
    LedgerLink next = staysPending ? link.at(requireNonNull(pending).previous()) : link;
    Optional<Offsets> offsets = Offsets.read(table.metadata(), job);
    boolean isRolledBack = offsets.isPresent() && ownTables().isRolledBack(table, offsets.get());
    Optional<QuarantineRepair.Result> repair =
        own.repair(table, member.routingKey(), reread.ranges(member.name()), consentId);
    own.move(
        table,
        offsets,
        positions,
        null,
        List.of(),
        repair,
        attempt -> {
          attempt.add(next.toUpdate(job));
          if (isRolledBack) {
            new Rewind(ownTables(), attempt.base().history(), offsets.orElseThrow())
                .moveMirrorState(attempt, replays);
          }
        });
    table.release();
    return staysPending ? member : member.at(member.uuid(), link.batch());
  }

  /**
   * Loads the table, and returns its offsets as they stand once any rollback is taken into account.
   */
  private Map<Log, Position> keptOffsets() throws IOException {
    Table table = mismatch.table();
    Offsets offsets =
        table == null ? null : Offsets.read(table.refresh(), flags.tables().job()).orElse(null);
    if (table == null || offsets == null) {
      return Map.of();
    }
    if (!ownTables().isRolledBack(table, offsets)) {
      return offsets.positions();
    }
    Rewind rewind = new Rewind(ownTables(), table.metadata().history(), offsets);
    try {
      return replays ? rewind.toReplay() : rewind.toSkip();
    } catch (Refusal e) {
      throw new Refusal(
          "The snapshots that were rolled back in "
              + table
              + " have expired, and with them the offsets to go back to. Continue without"
              + " their records with --accept-skip "
              + flags.acceptedReplay()
              + ", or drop the table and read all its records again");
    }
  }

  private IngestTables ownTables() {
    return flags.tables().forTable(mismatch.address(), requireNonNull(mismatch.member().uuid()));
  }
}
