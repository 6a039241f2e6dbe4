package dev.firn.internal.ingest.ledger;

import static java.util.function.Predicate.not;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.naming.RoutingKey;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Brings the quarantine in line with a table that has been rolled back. The quarantine is committed
 * first. That commit holds only while the table has a snapshot with the repair's id, and any later
 * repair reverts it otherwise, as after a crash or when the rollback is undone.
 */
public interface QuarantineRepair {
  /** Has the repair's id in the table's snapshot summary, and its details in the quarantine's. */
  String SUMMARY_KEY = "firn.ingest.repair";

  /** In the quarantine's summary, the UUID of the table whose rows a replay or repair changed. */
  String TABLE_KEY = "firn.ingest.table-uuid";

  /** A job goes on at {@code from} in a log that it has read up to {@code to}. */
  record Range(long from, long to) {}

  /**
   * The table to repair the quarantine for, and where its job goes on.
   *
   * @param table null if it has been dropped
   * @param routingKey null unless the table is one of a job's many
   * @param consentId what {@code --accept-loss} must name
   * @param mayLose whether the user has given up the records that cannot be restored
   */
  record Request(
      IngestTables tables,
      @Nullable Table table,
      @Nullable RoutingKey routingKey,
      Map<Log, Range> ranges,
      long consentId,
      boolean mayLose) {}

  /**
   * A repair that the table has yet to confirm.
   *
   * @param sequenceNumber the table's last, when the repair looked at it
   */
  record Result(String id, long sequenceNumber) {
    /** Fails if the table has confirmed another repair in the meantime. */
    public void requireNewest(TableMetadata table) {
      if (table.history().ancestors(SnapshotRef.MAIN).stream()
          .anyMatch(
              other ->
                  other.sequenceNumber() > sequenceNumber
                      && other.summary().containsKey(SUMMARY_KEY))) {
        throw rival(table.location());
      }
    }

    /**
     * Follows the table's confirmation, and fails if another repair has reverted this one before
     * that. The empty snapshot makes a repair that is still under way retry, and so see the
     * confirmation.
     */
    void fenceRivals(IngestTables tables) throws IOException {
      CommitLoop.commit(
          tables.open(Objects.requireNonNull(tables.quarantine())),
          attempt -> {
            if (newestRepair(attempt.base(), tables.uuid()).filter(not(id::equals)).isPresent()) {
              throw rival(tables.address().toString());
            }
            attempt.addSnapshot(SnapshotRef.MAIN, FileChanges.append(List.of()), Map.of());
          });
    }

    private static Optional<String> newestRepair(TableMetadata quarantine, String tableUuid) {
      return quarantine.history().ancestors(SnapshotRef.MAIN).stream()
          .map(Snapshot::summary)
          .filter(summary -> tableUuid.equalsIgnoreCase(summary.get(TABLE_KEY)))
          .map(summary -> summary.get(SUMMARY_KEY))
          .filter(Objects::nonNull)
          .findFirst()
          .map(repair -> Json.text(Json.parse(repair), "id"));
    }

    private static FirnException rival(String table) {
      return new FirnException(
          "Another job is recovering from the rollback of " + table + " too. Start this one again");
    }
  }

  /** The UUIDs of the tables for which replays and repairs have changed a quarantine. */
  static Set<String> tablesIn(TableMetadata quarantine) {
    return quarantine.history().ancestors(SnapshotRef.MAIN).stream()
        .map(snapshot -> snapshot.summary().get(TABLE_KEY))
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }

  /** Empty if the quarantine needs no repair. */
  Optional<Result> run(Request request) throws IOException;
}
