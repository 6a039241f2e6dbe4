/** Lets go of old snapshots and partitions, and of the files that only they use. */
@NullMarked
package dev.firn.internal.maintenance.expiry;

import org.jspecify.annotations.NullMarked;
