package dev.firn.internal.source.plan;

import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.progress.ReadStart;
import dev.firn.internal.table.scan.SnapshotChoice;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Where a read starts if it has no state. */
sealed interface StartStrategy extends Serializable {
  ReadStart resolve(Ancestry ancestry);

  /** At a snapshot that was chosen when the job was built. */
  record Fixed(ReadStart start) implements StartStrategy {
    @Override
    public ReadStart resolve(Ancestry ancestry) {
      return start;
    }
  }

  /** Wherever a tag points. */
  record AtTag(ReadStart.Kind kind, String tag) implements StartStrategy {
    @Override
    public ReadStart resolve(Ancestry ancestry) {
      return new ReadStart(
          kind,
          new SnapshotChoice(null, tag, null)
              .find(ancestry.table())
              .map(Snapshot::snapshotId)
              .orElse(null));
    }
  }

  /** With the first snapshot that was committed at this time or later. */
  record AtTime(long millis) implements StartStrategy {
    @Override
    public ReadStart resolve(Ancestry ancestry) {
      List<Snapshot> ancestors = ancestry.ancestors();
      Optional<Snapshot> before =
          ancestors.stream().filter(snapshot -> snapshot.timestampMillis() < millis).findFirst();
      if (before.isPresent() || ancestors.isEmpty()) {
        return before.map(ReadStart::after).orElse(ReadStart.BEGINNING);
      }
      Snapshot oldest = ancestors.get(ancestors.size() - 1);
      if (oldest.timestampMillis() > millis && !ancestry.isComplete()) {
        throw new PositionLostException(
            "Cannot read "
                + ancestry.table().location()
                + " from "
                + Instant.ofEpochMilli(millis)
                + ": the snapshots before "
                + Instant.ofEpochMilli(oldest.timestampMillis())
                + " have expired");
      }
      return ReadStart.from(oldest);
    }
  }

  /** With all the rows of the newest snapshot, or with those that the oldest added. */
  enum Relative implements StartStrategy {
    CONTENTS,
    EARLIEST;

    @Override
    public ReadStart resolve(Ancestry ancestry) {
      List<Snapshot> ancestors = ancestry.ancestors();
      if (ancestors.isEmpty()) {
        return ReadStart.BEGINNING;
      }
      return this == CONTENTS
          ? ReadStart.contents(ancestors.get(0))
          : ReadStart.from(ancestors.get(ancestors.size() - 1));
    }
  }
}
