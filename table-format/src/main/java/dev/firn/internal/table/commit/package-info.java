/** Changing a table: attempts, new snapshots and retries. */
@NullMarked
package dev.firn.internal.table.commit;

import org.jspecify.annotations.NullMarked;
