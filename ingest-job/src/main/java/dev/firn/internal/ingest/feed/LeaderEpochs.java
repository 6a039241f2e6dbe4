package dev.firn.internal.ingest.feed;

import dev.firn.internal.ingest.message.LastRecord;
import dev.firn.internal.ingest.message.Log;
import java.util.HashMap;
import java.util.Map;

/**
 * Notices that the epoch of a partition's leader has gone back, as after a restore. A consumer that
 * knows the later epoch ignores such a leader in silence, and only a new consumer reads on.
 */
final class LeaderEpochs {
  private final Map<Log, Extent> seen = new HashMap<>();

  /** Throws if an epoch is lower than at an earlier call. */
  void check(Map<Log, Extent> extents) {
    seen.keySet().retainAll(extents.keySet());
    extents.forEach(
        (log, now) -> {
          Extent before = now.leaderEpoch() == LastRecord.NO_EPOCH ? null : seen.put(log, now);
          if (before != null
              && before.topicId().equals(now.topicId())
              && before.leaderEpoch() > now.leaderEpoch()) {
            throw new Enumerator.Restart(
                "The leader of %s has gone back from epoch %d to %d, so the job starts again from the table"
                    .formatted(log, before.leaderEpoch(), now.leaderEpoch()));
          }
        });
  }
}
