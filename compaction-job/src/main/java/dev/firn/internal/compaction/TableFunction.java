package dev.firn.internal.compaction;

import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import java.io.IOException;
import org.apache.flink.api.common.functions.AbstractRichFunction;
import org.jspecify.annotations.Nullable;

/** A step of the compaction job, with its own handle on the table. */
abstract class TableFunction extends AbstractRichFunction {
  private static final long serialVersionUID = 1L;

  private final TableAddress address;
  private final String tableUuid;
  private transient @Nullable Table table;

  TableFunction(TableAddress address, String tableUuid) {
    this.address = address;
    this.tableUuid = tableUuid;
  }

  /** The table, at the version that this step last loaded. */
  final Table table() throws IOException {
    if (table == null) {
      table = address.open().requireUuid(tableUuid);
    }
    return table;
  }
}
