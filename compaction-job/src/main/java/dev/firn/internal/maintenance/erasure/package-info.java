/** Removes the traces of deleted rows that lie outside data files, and names those that remain. */
@NullMarked
package dev.firn.internal.maintenance.erasure;

import org.jspecify.annotations.NullMarked;
