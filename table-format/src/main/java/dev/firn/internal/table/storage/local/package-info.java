/** Local and mounted file systems. */
@NullMarked
package dev.firn.internal.table.storage.local;

import org.jspecify.annotations.NullMarked;
