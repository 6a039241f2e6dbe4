/** Chooses the storage for a location by its scheme. */
@NullMarked
package dev.firn.internal.table.storage.resolve;

import org.jspecify.annotations.NullMarked;
