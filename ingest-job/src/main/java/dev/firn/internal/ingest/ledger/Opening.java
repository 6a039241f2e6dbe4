package dev.firn.internal.ingest.ledger;

import dev.firn.FirnException;
import dev.firn.internal.commit.CommitLoop;
import dev.firn.internal.commit.FileChanges;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.metadata.History;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.SnapshotRef;
import dev.firn.internal.progress.BatchId;
import dev.firn.internal.progress.SinkProgress;
import dev.firn.internal.progress.Stamp;
import dev.firn.internal.table.Table;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Brings the table's offsets in line with the feed before a job is submitted. Consent to a gap or a
 * repeat names the snapshot at which the offsets stood, so a flag that is left in a script waves
 * through no later one.
 */
public record Opening(
    Tables tables,
    @Nullable Long acceptedLoss,
    @Nullable Long acceptedReplay,
    Consumer<String> progress) {
  public void prepare(Resumption.Finder feed) throws IOException {
    Table main = tables.open();
    Optional<Offsets> offsets = Offsets.read(main.metadata(), tables.job());
    Optional<Long> standsAt = offsets.map(found -> found.stamp().snapshotId());
    boolean mayLose = standsAt.filter(id -> id.equals(acceptedLoss)).isPresent();
    settle(main, mayLose);

    Map<Log, Position> recorded = Offsets.positionsOf(offsets);
    boolean replays =
        standsAt.filter(id -> id.equals(acceptedReplay)).isPresent()
            && offsets
                .orElseThrow()
                .stamp()
                .isDisprovedBy(main.metadata().history(), SnapshotRef.MAIN);
    Map<Log, Position> positions =
        new HashMap<>(
            replays
                ? rewound(main.metadata().history(), offsets.orElseThrow())
                : Offsets.positionsOf(tables.offsets(main.metadata())));

    Resumption resumption = feed.from(positions);
    if (!resumption.losses().isEmpty()) {
      String losses = Resumption.describe(resumption.losses().values());
      if (!mayLose) {
        throw new Refusal(
            "Refusing to go on from the offsets in "
                + main
                + ": "
                + losses
                + ". To read on from the earliest records there, set --accept-loss "
                + standsAt.orElseThrow());
      }
      progress.accept("Going on as --accept-loss allows, although " + losses);
    }
    forgetReplacedTopics(positions, resumption.starts());
    positions.putAll(resumption.starts());
    if (replays || !positions.equals(recorded)) {
      move(main, offsets, positions, resumption.losses().values());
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

  private void settle(Table main, boolean mayLose) throws IOException {
    try {
      tables.settle(main);
    } catch (Refusal e) {
      if (!mayLose) {
        throw e;
      }
      Owed owed = Owed.read(main.metadata(), tables.job()).orElseThrow(() -> e);
      progress.accept(
          "Giving up "
              + owed.records()
              + " records for "
              + owed.table()
              + ", as --accept-loss allows");
      owed.clear(main, tables.job());
    }
  }

  /** Where the offsets stood at the last snapshot that main has, which may be on another fork. */
  private Map<Log, Position> rewound(History history, Offsets offsets) {
    List<Snapshot> kept = history.ancestors(SnapshotRef.MAIN);
    List<Long> keptIds = kept.stream().map(Snapshot::snapshotId).toList();
    Map<Log, Position> positions = new HashMap<>(offsets.positions());
    Long id = offsets.stamp().snapshotId();
    while (id != null && !keptIds.contains(id)) {
      Snapshot removed =
          history
              .snapshot(id)
              .orElseThrow(
                  () ->
                      new Refusal(
                          "The snapshots that were rolled back have expired, and with them the offsets to go back to. Give the job another --name and a --start"));
      if (tables.isOwn(removed)) {
        // An accepted loss may have set a log back, and its earlier offsets mean nothing now.
        Offsets.starts(removed)
            .forEach(
                (log, start) -> {
                  Position at = positions.get(log);
                  if (at != null && start <= at.offset()) {
                    goTo(positions, removed, log, start);
                  }
                });
      }
      id = removed.parentId();
    }
    for (int i = (id == null ? kept.size() : keptIds.indexOf(id)) - 1; i >= 0; i--) {
      Snapshot restored = kept.get(i);
      if (tables.isOwn(restored)) {
        Offsets.ends(restored).forEach((log, end) -> goTo(positions, restored, log, end));
      }
    }
    return positions;
  }

  /** An offset of a topic that has since been replaced says nothing about the new one. */
  private static void goTo(Map<Log, Position> positions, Snapshot snapshot, Log log, long offset) {
    Position at = positions.get(log);
    if (at != null && !Offsets.isOfAnotherTopic(snapshot, log, at.identity())) {
      // The checksum of a file's lines is known only for where the offsets stood.
      positions.put(log, new Position(offset, log.isFile() ? "" : at.identity()));
    }
  }

  /** Offsets change only with a snapshot, which a catalog can guard as it cannot a property. */
  private void move(
      Table main, Optional<Offsets> from, Map<Log, Position> positions, Collection<String> losses)
      throws IOException {
    String run = UUID.randomUUID().toString();
    Map<String, String> summary = Entry.NONE.summary();
    summary.put("firn.sink-id", tables.sink().name());
    if (!losses.isEmpty()) {
      summary.put("firn.ingest.lost", Resumption.describe(losses));
    }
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
          Stamp stamp =
              Stamp.of(
                  attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(List.of()), summary));
          attempt.add(new Offsets(stamp, run, positions).toUpdate(tables.job()));
          attempt.add(
              new SinkProgress(
                      new BatchId(run, 0),
                      stamp,
                      SinkProgress.watermark(attempt.base(), tables.sink()).orElse(null),
                      List.of())
                  .toUpdate(tables.sink()));
        });
  }
}
