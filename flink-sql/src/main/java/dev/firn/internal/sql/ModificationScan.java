package dev.firn.internal.sql;

import dev.firn.FirnException;
import dev.firn.internal.table.metadata.TableMetadata;
import java.util.Optional;
import org.apache.flink.table.connector.RowLevelModificationScanContext;

/**
 * What the scan of an UPDATE or a DELETE tells its sink.
 *
 * @param table the version that is read
 * @param choice an option with which other rows are read than the branch's current ones
 */
record ModificationScan(TableMetadata table, String branch, Optional<String> choice)
    implements RowLevelModificationScanContext {
  /** Flink gives a hint to the scan and not to the sink, which would change the wrong rows. */
  ModificationScan checked() {
    if (choice.isPresent()) {
      throw new FirnException(
          "UPDATE and DELETE change the current rows, and cannot take the option '"
              + choice.get()
              + "'. In a catalog, name a branch as `table$branch_NAME`");
    }
    return this;
  }
}
