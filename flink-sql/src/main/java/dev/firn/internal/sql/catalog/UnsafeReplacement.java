package dev.firn.internal.sql.catalog;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.TableName;

/**
 * Refuses REPLACE TABLE AS without atomicity, which drops the table before it runs its query. Flink
 * makes the very call for that as for DROP TABLE, and shows a catalog no settings, so only the
 * stack tells them apart.
 */
final class UnsafeReplacement {
  private UnsafeReplacement() {}

  static void refuse(TableName table) {
    if (StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(frame -> frame.getMethodName().equals("getModifyOperation")))) {
      throw new FirnException(
          "Flink would drop "
              + table
              + " before it runs the query, and a failure would lose the table. SET 'table.rtas-ctas.atomicity-enabled' = 'true'");
    }
  }
}
