package dev.firn.internal.source;

import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.metadata.RetypedColumns;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.read.RowQuery;
import dev.firn.internal.schema.Fields;
import dev.firn.internal.schema.StructType;
import java.util.Map;

/** Keeps a read from taking a retyped column for null, in files that have it under another id. */
final class RetypeCheck {
  private final RetypedColumns retyped;
  private final StructType read;
  private final Map<Integer, RetypedColumns.Mismatch> byOtherId;

  RetypeCheck(TableMetadata table, RowQuery query) {
    retyped = new RetypedColumns(table);
    read = query.decoded().struct();
    byOtherId = retyped.byOtherId(read);
  }

  boolean allowsChangesOf(Snapshot snapshot) {
    return byOtherId.isEmpty()
        || snapshot.changesNoRow()
        || snapshot.isEmptyAppend()
        || retyped.mismatches(snapshot.schemaId(), read).isEmpty();
  }

  void checkChangesOf(Snapshot snapshot) {
    if (!allowsChangesOf(snapshot)) {
      checkContentsOf(snapshot);
    }
  }

  void checkContentsOf(Snapshot snapshot) {
    for (RetypedColumns.Mismatch column : retyped.mismatches(snapshot.schemaId(), read)) {
      throw refusal(
          "snapshot " + snapshot.snapshotId(),
          column,
          Fields.find(retyped.table().schema().struct(), column.read().id()).isEmpty()
              ? "The type has changed since the job was planned, so submit it anew"
              : "Start after the snapshot that changed the type, or read the earlier one by time travel. If another engine has rolled back to it, CALL sys.rollback_to for it too");
    }
  }

  /** Another engine can commit a file of the old type, whatever the schema of its snapshot. */
  void check(DataFile file) {
    byOtherId.forEach(
        (id, column) -> {
          if (file.metrics().containsKey(id)) {
            throw refusal(file.location(), column, "CALL sys.compact, which converts it");
          }
        });
  }

  private PositionLostException refusal(String what, RetypedColumns.Mismatch column, String wayOn) {
    return new PositionLostException(
        "Cannot read "
            + what
            + " of "
            + retyped.table().location()
            + ": "
            + column.describe()
            + ". "
            + wayOn);
  }
}
