/** Repeats work through conflicts and outages. */
@NullMarked
package dev.firn.internal.table.retry;

import org.jspecify.annotations.NullMarked;
