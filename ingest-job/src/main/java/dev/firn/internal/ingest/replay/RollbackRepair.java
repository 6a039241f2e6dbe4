package dev.firn.internal.ingest.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.ledger.QuarantineRepair;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.ingest.naming.Placeholders;
import dev.firn.internal.ingest.naming.TableTemplate;
import dev.firn.internal.ingest.replay.QuarantineChange.Release;
import dev.firn.internal.ingest.replay.QuarantineChange.Repair;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.Quarantines;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Leaves each bad record in one place after a rollback.
 *
 * <ol>
 *   <li>An unfinished replay ends, since its claim may have records that the job reads again.
 *   <li>The changes of the quarantine that the table no longer agrees with are reverted. This
 *       brings back the records of a replay that was rolled back.
 *   <li>Records that the job will read again leave the quarantine, if their source still has them.
 *       The job sets aside those that are still bad.
 * </ol>
 *
 * @param template null unless the job has many tables
 */
public record RollbackRepair(
    Source source, Decoding decoding, @Nullable TableTemplate template, Consumer<String> progress)
    implements QuarantineRepair {
  /** Visits the records that are left between two offsets of each log. */
  public interface Source {
    void scan(Map<Log, Long> from, Map<Log, Long> to, Consumer<Message> visitor) throws IOException;
  }

  /** Whether a rollback has left the quarantine out of line with a table. */
  public static boolean isNeeded(IngestTables tables, Table table, TableMetadata quarantine)
      throws IOException {
    RollbackDamage damage = RollbackDamage.find(tables, table, quarantine);
    return !damage.steps().isEmpty() || damage.hasExpired();
  }

  @Override
  public Optional<Result> run(Request request) throws IOException {
    IngestTables tables = request.tables();
    Table table = request.table();
    boolean rereads = request.ranges().values().stream().anyMatch(one -> one.from() < one.to());
    Quarantine layout = tables.quarantine();
    if (layout == null) {
      if (rereads && table != null && !Quarantines.of(table.metadata()).isEmpty()) {
        throw new Refusal(
            ("Refusing to read records of %s again, since some may be in the quarantine %s, and a"
                    + " replay would store them twice. Give the job that --quarantine")
                .formatted(table, String.join(" or ", Quarantines.of(table.metadata()))));
      }
      return Optional.empty();
    }
    // No snapshot of a dropped table confirms the repair, so it is reverted if the table comes
    // back.
    long last = table == null ? Long.MAX_VALUE : table.metadata().history().lastSequenceNumber();
    Table quarantine = tables.open(layout);
    if (!rereads
        && (table == null
            || !(isNeeded(tables, table, quarantine.metadata()) || tables.hasLostReplay(table)))) {
      return Optional.empty();
    }
    if (table != null) {
      tables.forReplay().settle(table);
      endReplay(request, table, quarantine);
    }
    assignNameless(request, quarantine);
    Result result = new Result(UUID.randomUUID().toString(), last);
    CommitLoop.commit(quarantine, RowRemoval::keepRowsInHistory);
    CommitLoop.commit(quarantine, attempt -> rewrite(attempt, request, result));
    progress.accept(
        "Bringing " + quarantine + " in line with " + tables.address() + " after its rollback");
    return Optional.of(result);
  }

  private void endReplay(Request request, Table table, Table quarantine) throws IOException {
    IngestTables replay = request.tables().forReplay();
    RollbackDamage damage = RollbackDamage.find(request.tables(), table, quarantine.refresh());
    Optional<ReplayClaim> claim = ReplayClaim.read(quarantine.metadata(), replay.uuid());
    long recorded =
        claim
            .map(ReplayClaim::log)
            .map(JobRecord.furthestOffsets(table.metadata())::get)
            .orElse(0L);
    Optional<Long> stored =
        recorded > 0 && replay.isRolledBack(table)
            ? claim.flatMap(damage::keptRecords)
            : Optional.of(recorded);
    if (damage.hasExpired() || stored.isEmpty()) {
      String loss =
          ("%s has been rolled back past a replay or a recovery that took records out of %s, and"
                  + " the snapshots that could bring them back have expired")
              .formatted(table, quarantine);
      if (!request.mayLose()) {
        throw new Refusal(
            "Refusing to continue: "
                + loss
                + ". Undo the rollback, or continue without those records with --accept-loss "
                + request.consentId());
      }
      progress.accept("Continuing without some records: " + loss);
    }
    if (claim.isPresent()) {
      SnapshotStamp head =
          table.metadata().history().current().map(SnapshotStamp::of).orElse(Release.NO_SNAPSHOT);
      claim.get().release(quarantine, stored.orElse(recorded), head);
    }
  }

  /** A record that named no table when it was set aside may be read again for this one. */
  private void assignNameless(Request request, Table quarantine) throws IOException {
    if (template != null && request.routingKey() != null) {
      new TableAssignment(
              quarantine,
              template.withPlaceholders().toString(),
              (messages, onPassedOver) -> {
                Placeholders placeholders = new Placeholders(template, decoding);
                Map<Message, TableAddress> own = new HashMap<>();
                for (Message message : messages) {
                  if (isAhead(request, message) && isRouted(request, placeholders, message)) {
                    own.put(message, request.tables().address());
                  }
                }
                return own;
              })
          .run(topic -> true);
    }
  }

  private void rewrite(Attempt attempt, Request request, Result result) throws IOException {
    String target = request.tables().address().toString();
    Table table = request.table();
    List<RollbackDamage.Step> steps = List.of();
    if (table != null) {
      steps = RollbackDamage.find(request.tables(), table, attempt.base()).steps();
      result.requireNewest(table.metadata());
    }
    Reversal reversal = new Reversal(attempt, target, steps);
    Set<UUID> reread = reread(attempt, request, reversal);
    RowRemoval removal = new RowRemoval(attempt);
    Set<UUID> present = new HashSet<>();
    try (BadRows rows = removal.rowsFor(target);
        BadRowWriter writer = new BadRowWriter(attempt)) {
      for (BadRow row = rows.next(); row != null; row = rows.next()) {
        if (!reversal.keeps(row)
            || reread.contains(digest(row.message()))
            || !present.add(row.recordId())) {
          removal.deleteLast(rows);
        }
      }
      reversal.forEachDeleted(
          row -> {
            if (!present.contains(row.recordId()) && !reread.contains(digest(row.message()))) {
              writer.write(row);
            }
          });
      String revertsFrom = steps.isEmpty() ? null : steps.get(0).change().id();
      Repair repair =
          new Repair(result.id(), result.sequenceNumber(), request.ranges(), revertsFrom);
      removal.finish(writer.finish(), repair.summary(request.tables().uuid()));
    }
  }

  /**
   * The digests of the bad records that the job will get again. Offsets do not tell, since Kafka
   * may have deleted a record, and a new topic or a changed file may have another in its place.
   */
  private Set<UUID> reread(Attempt attempt, Request request, Reversal reversal) throws IOException {
    Placeholders placeholders = template == null ? null : new Placeholders(template, decoding);
    Map<Log, Long> from = new HashMap<>();
    Map<Log, Long> to = new HashMap<>();
    Set<UUID> wanted = new HashSet<>();
    Reversal.Visitor collect =
        row -> {
          Message message = row.message();
          if (isAhead(request, message)
              && (placeholders == null || isRouted(request, placeholders, message))) {
            from.merge(message.log(), message.offset(), Math::min);
            to.merge(message.log(), message.offset() + 1, Math::max);
            wanted.add(digest(message));
          }
        };
    reversal.forEachIn(attempt.base().history().current().orElseThrow(), collect);
    reversal.forEachDeleted(collect);
    Set<UUID> found = new HashSet<>();
    source.scan(
        from,
        to,
        message -> {
          UUID digest = digest(message);
          if (wanted.contains(digest)) {
            found.add(digest);
          }
        });
    return found;
  }

  private static boolean isAhead(Request request, Message message) {
    Range range = request.ranges().get(message.log());
    return range != null && message.offset() >= range.from();
  }

  /** A job with many tables passes over the records that it cannot route while it rereads. */
  private static boolean isRouted(Request request, Placeholders placeholders, Message message)
      throws IOException {
    try {
      return placeholders.of(message).equals(request.routingKey());
    } catch (FirnException nameless) {
      return false;
    }
  }

  private static UUID digest(Message message) {
    UUID value = UUID.nameUUIDFromBytes(requireNonNullElse(message.value(), new byte[0]));
    long millis = Math.max(-1, message.timestampMillis());
    return UUID.nameUUIDFromBytes(
        (message.log().at(message.offset()) + '\0' + millis + '\0' + value).getBytes(UTF_8));
  }
}
