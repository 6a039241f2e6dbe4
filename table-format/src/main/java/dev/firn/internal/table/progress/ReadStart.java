package dev.firn.internal.table.progress;

import dev.firn.internal.table.metadata.Snapshot;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A point in a branch's history at which a read starts or goes on.
 *
 * @param snapshotId null only for {@link #BEGINNING}
 */
public record ReadStart(Kind kind, @Nullable Long snapshotId) implements Serializable {
  /** Before the first snapshot of a table that has none yet. */
  public static final ReadStart BEGINNING = new ReadStart(Kind.AFTER, null);

  /** What is read of the snapshot itself. Every later one follows. */
  public enum Kind {
    /** All its rows. */
    CONTENTS,
    /** The rows that it added. */
    FROM,
    /** Nothing. */
    AFTER
  }

  public static ReadStart after(Snapshot snapshot) {
    return new ReadStart(Kind.AFTER, snapshot.snapshotId());
  }

  public static ReadStart from(Snapshot snapshot) {
    return new ReadStart(Kind.FROM, snapshot.snapshotId());
  }

  public static ReadStart contents(Snapshot snapshot) {
    return new ReadStart(Kind.CONTENTS, snapshot.snapshotId());
  }

  @Override
  public String toString() {
    if (snapshotId == null) {
      return "the table's creation";
    }
    return switch (kind) {
      case CONTENTS -> "the contents of snapshot " + snapshotId;
      case FROM -> "the start of snapshot " + snapshotId;
      case AFTER -> "the end of snapshot " + snapshotId;
    };
  }
}
