package dev.firn.internal.source;

import dev.firn.FirnException;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.metadata.History;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.scan.Scan;
import dev.firn.internal.table.Table;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Plans the splits that follow a position: first the table's contents, then each append. */
final class SplitPlanner {
  /** A reader that is far behind catches up in steps, which keeps the enumerator's state small. */
  private static final int ENOUGH_SPLITS = 10_000;

  /** The splits between two positions. */
  record Step(Position from, Position to, List<FileSplit> splits) {}

  private final ReadPlan plan;
  private final String tableUuid;
  private @Nullable Table table;

  SplitPlanner(ReadPlan plan, String tableUuid) {
    this.plan = plan;
    this.tableUuid = tableUuid;
  }

  Step next(Position from) throws IOException {
    if (table == null) {
      table = plan.address().open().requireUuid(plan.tableUuid()).requireUuid(tableUuid);
    }
    return table.readCurrent(version -> next(from, version));
  }

  private Step next(Position from, TableMetadata metadata) throws IOException {
    Scan scan = new Scan(plan.address().storage(), metadata, plan.schema(), plan.filter());
    if (!from.started()) {
      Optional<Snapshot> first = firstSnapshot(metadata.history());
      return new Step(
          from,
          Position.after(first.map(Snapshot::snapshotId).orElse(null)),
          splits(metadata, first.isEmpty() ? List.of() : scan.files(first.get())));
    }
    Position to = from;
    List<DataFile> files = new ArrayList<>();
    for (Snapshot snapshot : snapshotsAfter(from.snapshotId(), metadata.history())) {
      if (files.size() >= ENOUGH_SPLITS) {
        break;
      }
      if (snapshot.operation().equals(Snapshot.APPEND)) {
        files.addAll(scan.addedFiles(snapshot));
      } else if (!snapshot.operation().equals(Snapshot.REPLACE)) {
        throw new FirnException(
            "Cannot follow "
                + plan.address()
                + " past snapshot "
                + snapshot.snapshotId()
                + ": its operation is '"
                + snapshot.operation()
                + "', which a stream of appends cannot express");
      }
      to = Position.after(snapshot.snapshotId());
    }
    return new Step(from, to, splits(metadata, files));
  }

  private Optional<Snapshot> firstSnapshot(History history) {
    if (plan.isStreaming()) {
      return history.current();
    }
    Optional<Snapshot> pinned = history.snapshot(plan.snapshotId());
    if (pinned.isEmpty() && plan.snapshotId() != null) {
      throw new FirnException(
          "Snapshot "
              + plan.snapshotId()
              + " of "
              + plan.address()
              + " expired before it was read");
    }
    return pinned;
  }

  /** Oldest first. The snapshot itself may have expired, as long as its child has not. */
  private List<Snapshot> snapshotsAfter(@Nullable Long snapshotId, History history) {
    Deque<Snapshot> newer = new ArrayDeque<>();
    Long reached = history.current().map(Snapshot::snapshotId).orElse(null);
    while (!Objects.equals(reached, snapshotId)) {
      Optional<Snapshot> snapshot = history.snapshot(reached);
      if (snapshot.isEmpty() || newer.size() == history.snapshots().size()) {
        throw gap(
            snapshotId,
            reached == null
                ? "the table has been rolled back"
                : "snapshot "
                    + reached
                    + " expired before it was read, or the table has been rolled back");
      }
      newer.addFirst(snapshot.get());
      reached = snapshot.get().parentId();
    }
    // Some tools erase the link to a parent that they expire.
    if (snapshotId == null
        && !newer.isEmpty()
        && history.snapshots().values().stream()
            .allMatch(snapshot -> snapshot.sequenceNumber() > 1)) {
      throw gap(null, "its first snapshots expired before they were read");
    }
    return List.copyOf(newer);
  }

  private FirnException gap(@Nullable Long position, String cause) {
    return new FirnException(
        "Cannot follow "
            + plan.address()
            + " from "
            + (position == null ? "its creation" : "snapshot " + position)
            + ": "
            + cause
            + ". Rows would be skipped; start the job without state to read the table anew");
  }

  private static List<FileSplit> splits(TableMetadata metadata, List<DataFile> files) {
    return files.stream()
        .map(file -> new FileSplit(file, metadata.layout().spec(file.specId()), 0))
        .toList();
  }
}
