package dev.firn.internal.ingest.ledger;

import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SnapshotStamp;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a table records of one ingest job, for those who watch it.
 *
 * @param positions where the job goes on in each log
 * @param isRolledBack whether a rollback has left those positions ahead of the rows
 * @param pendingBadRecords those that the job has yet to commit to its quarantine
 */
public record JobRecord(
    String name,
    SinkId sink,
    SinkId sinkOfQuarantine,
    Instant lastCommit,
    Map<Log, Position> positions,
    @Nullable String topicPattern,
    boolean isRolledBack,
    long pendingBadRecords) {

  /** In the order of their names. */
  public static List<JobRecord> list(TableMetadata table) {
    return table.properties().startingWith(Rollbacks.OFFSETS_PREFIX).keySet().stream()
        .sorted()
        .map(key -> read(table, key.substring(Rollbacks.OFFSETS_PREFIX.length())))
        .toList();
  }

  /** How far any of the table's jobs has come in each log. */
  public static Map<Log, Long> furthestOffsets(TableMetadata table) {
    Map<Log, Long> ends = new HashMap<>();
    for (JobRecord job : list(table)) {
      job.positions().forEach((log, position) -> ends.merge(log, position.offset(), Math::max));
    }
    return ends;
  }

  /** This record of a ledger, with only the topics and files that have fed one of its tables. */
  public JobRecord inTopicsOf(JobRecord table) {
    Set<String> topics =
        table.positions.keySet().stream().map(Log::topic).collect(Collectors.toSet());
    Map<Log, Position> some = new HashMap<>(positions);
    some.keySet().removeIf(log -> !topics.contains(log.topic()));
    return new JobRecord(
        name, sink, sinkOfQuarantine, lastCommit, some, null, isRolledBack, pendingBadRecords);
  }

  /** The topics and files whose records a snapshot has brought. */
  public static Set<String> topicsOf(Snapshot snapshot) {
    return Offsets.ends(snapshot).keySet().stream().map(Log::topic).collect(Collectors.toSet());
  }

  /** The first offsets of the records that a snapshot has brought. */
  public static Map<Log, Long> startsOf(Snapshot snapshot) {
    return Offsets.starts(snapshot);
  }

  /** The first offsets after the records that a snapshot has brought. */
  public static Map<Log, Long> endsOf(Snapshot snapshot) {
    return Offsets.ends(snapshot);
  }

  /** The snapshot at which a job's offsets stand. */
  public static Optional<SnapshotStamp> stampOf(TableMetadata table, String job) {
    return Offsets.read(table, job).map(Offsets::stamp);
  }

  private static JobRecord read(TableMetadata table, String job) {
    Offsets offsets = Offsets.read(table, job).orElseThrow();
    return new JobRecord(
        job,
        IngestTables.sink(job),
        IngestTables.sinkOfQuarantine(job, table.uuid()),
        Instant.ofEpochMilli(offsets.stamp().timestampMillis()),
        offsets.positions(),
        offsets.pattern(),
        Rollbacks.isRolledBack(table, offsets.stamp(), SnapshotRef.MAIN),
        PendingQuarantine.read(table, job).map(PendingQuarantine::records).orElse(0L));
  }
}
