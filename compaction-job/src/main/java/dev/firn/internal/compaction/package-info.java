/** Packing small files into large ones. */
@NullMarked
package dev.firn.internal.compaction;

import org.jspecify.annotations.NullMarked;
