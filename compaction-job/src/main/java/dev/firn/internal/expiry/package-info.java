/** Expiring snapshots, and deleting the files that only they used. */
@NullMarked
package dev.firn.internal.expiry;

import org.jspecify.annotations.NullMarked;
