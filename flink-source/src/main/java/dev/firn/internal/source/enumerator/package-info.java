/** Plans splits from snapshots, hands them out, and keeps track of progress. */
@NullMarked
package dev.firn.internal.source.enumerator;

import org.jspecify.annotations.NullMarked;
