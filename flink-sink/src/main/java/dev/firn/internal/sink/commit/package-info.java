/** From the writers' files to snapshots, exactly once. */
@NullMarked
package dev.firn.internal.sink.commit;

import org.jspecify.annotations.NullMarked;
