package dev.firn.internal.table.commit;

import java.io.IOException;

/** A change to a table that can be prepared again whenever the table has moved on. */
public interface Operation {
  /**
   * Checks the attempt's base and adds this change to it. Adding nothing means that there is
   * nothing to do; throwing gives the change up.
   */
  void prepare(Attempt attempt) throws IOException;
}
