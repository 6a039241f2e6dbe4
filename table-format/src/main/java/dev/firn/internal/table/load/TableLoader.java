package dev.firn.internal.table.load;

import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.io.Serializable;

/** A way to reach one table, in a form that can travel to the processes that use it. */
public interface TableLoader extends Serializable {
  /** Reaches the table's files. It may open a connection to the catalog, so keep it. */
  Storage storage();

  Table open() throws IOException;
}
