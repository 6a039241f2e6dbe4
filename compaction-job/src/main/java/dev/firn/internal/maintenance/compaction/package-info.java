/** Chooses files to rewrite, rewrites them, and swaps them in the table. */
@NullMarked
package dev.firn.internal.maintenance.compaction;

import org.jspecify.annotations.NullMarked;
