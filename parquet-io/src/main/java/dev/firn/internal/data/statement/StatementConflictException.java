package dev.firn.internal.data.statement;

import dev.firn.FirnException;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.TableMetadata;
import java.nio.file.NoSuchFileException;

/** Another commit has made a statement's work wrong. */
final class StatementConflictException extends FirnException {
  private static final long serialVersionUID = 1L;

  StatementConflictException(TableMetadata table, Snapshot snapshot, String what) {
    this(table, "snapshot " + snapshot.snapshotId() + " has " + what);
  }

  StatementConflictException(TableMetadata table, String what) {
    super(
        "The table "
            + table.location()
            + " was changed while the statement ran: "
            + what
            + ". The statement has changed nothing. Run it again");
  }

  StatementConflictException(TableMetadata table, NoSuchFileException expired) {
    this(table, expired.getFile() + ", which it needs, has expired");
  }
}
