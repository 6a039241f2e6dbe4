package dev.firn.internal.ingest.ledger;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.ingest.naming.TableTemplate;
import dev.firn.internal.table.load.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Compares each of a job's many tables with its ledger before the job is submitted, and refuses
 * those that have lost rows. A flag that accepts this names the ledger's snapshot, and covers all
 * the tables in the refusal.
 */
public record ManyTablesCheck(StartupCheck flags, TableTemplate template) {
  /** Does the work of {@link StartupCheck#prepare} too. */
  public void prepare(ResumePoint.Finder feed) throws IOException {
    IngestTables tables = flags.tables();
    Table ledger = tables.open();
    Optional<Offsets> offsets = Offsets.read(ledger.metadata(), tables.job());
    if (offsets.isPresent()) {
      compare(ledger, offsets.get(), feed);
    }
    // A ledger has no rows for a rollback to remove.
    Long skip =
        Offsets.read(ledger.metadata(), tables.job())
            .map(now -> now.stamp().snapshotId())
            .orElse(null);
    new StartupCheck(
            tables, flags.acceptedLoss(), null, skip, request -> Optional.empty(), flags.progress())
        .prepare(feed);
    repairQuarantine(ledger);
  }

  /**
   * A table that agrees with the ledger may still have lost a replay, or an unfinished recovery.
   */
  private void repairQuarantine(Table ledger) throws IOException {
    Quarantine quarantine = flags.tables().quarantine();
    if (quarantine == null) {
      return;
    }
    Set<String> changed = QuarantineRepair.tablesIn(flags.tables().open(quarantine).metadata());
    for (TableRegistry.Member member : TableRegistry.of(ledger.metadata()).members()) {
      String uuid = member.uuid();
      if (uuid != null && changed.contains(uuid)) {
        flags
            .forTables(flags.tables().forTable(template.address(member.name()), uuid).forReplay())
            .prepare(ResumePoint.NO_FEED);
      }
    }
  }

  private void compare(Table ledger, Offsets offsets, ResumePoint.Finder feed) throws IOException {
    long id = offsets.stamp().snapshotId();
    boolean replays = Objects.equals(flags.acceptedReplay(), id);
    boolean skips = Objects.equals(flags.acceptedSkip(), id);
    if (replays && skips) {
      throw new FirnException("Set either --accept-replay or --accept-skip, not both");
    }
    List<TableMismatch> mismatches =
        TableMismatch.findAll(flags.tables(), ledger, template).stream()
            .filter(found -> replays || found.kind() != TableMismatch.Kind.PENDING)
            .toList();
    // A job that is running compares its tables itself, and is ahead of what was read here.
    if (mismatches.isEmpty() || hasMoved(ledger, offsets)) {
      return;
    }
    for (TableMismatch found : mismatches) {
      if (found.kind() == TableMismatch.Kind.AHEAD) {
        throw new Refusal(
            "Refusing to resume from the offsets in "
                + ledger
                + ", since records would be stored twice: "
                + found.describe()
                + ". Restore the newest ledger, or give the job another --name, and a"
                + " --start after those records");
      }
    }
    if (!replays && !skips) {
      throw new Refusal(
          "Refusing to resume from the offsets in "
              + ledger
              + ": "
              + ResumePoint.describe(mismatches.stream().map(TableMismatch::describe).toList())
              + ". Undo that, read the missing records again with --accept-replay "
              + id
              + ", or continue without them with --accept-skip "
              + id);
    }
    reset(ledger, offsets, mismatches, replays, feed);
  }

  private void reset(
      Table ledger,
      Offsets offsets,
      List<TableMismatch> mismatches,
      boolean replays,
      ResumePoint.Finder feed)
      throws IOException {
    List<TableReset> resets =
        mismatches.stream().map(mismatch -> new TableReset(flags, mismatch, replays)).toList();
    // This comes first, since it may refuse.
    Reread reread = rereadFor(resets, ledger, offsets, feed);
    long id = offsets.stamp().snapshotId();
    // The repair of the quarantine must see the bad records of a pending batch too.
    flags.settle(ledger, Objects.equals(flags.acceptedLoss(), id));
    // No batch has a negative number, so no commit of an earlier run follows this link.
    LedgerLink link =
        LedgerLink.to(
            flags.tables(), ledger.metadata(), -ledger.metadata().history().nextSequenceNumber());
    List<TableRegistry.Member> members = new ArrayList<>();
    for (TableReset reset : resets) {
      members.add(reset.commit(link, reread, id));
      flags
          .progress()
          .accept((replays ? "Reading again: " : "Going on: ") + reset.mismatch().describe());
    }
    flags.move(
        ledger,
        Optional.of(offsets),
        reread.rewind(offsets.positions()),
        offsets.pattern(),
        List.of(),
        Optional.empty(),
        attempt -> {
          attempt.add(TableRegistry.toUpdate(members));
          reread.store(attempt);
        });
  }

  private Reread rereadFor(
      List<TableReset> resets, Table ledger, Offsets offsets, ResumePoint.Finder feed)
      throws IOException {
    Reread reread = Reread.of(ledger.metadata(), flags.tables().job());
    for (TableReset reset : resets) {
      reread = reset.applyTo(reread, offsets.positions(), feed, template);
    }
    return reread;
  }

  private boolean hasMoved(Table ledger, Offsets offsets) throws IOException {
    return !Offsets.read(ledger.refresh(), flags.tables().job()).equals(Optional.of(offsets));
  }
}
