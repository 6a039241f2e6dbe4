/** Finds the files in a table's directories that nothing refers to, or ever will. */
@NullMarked
package dev.firn.internal.maintenance.orphans;

import org.jspecify.annotations.NullMarked;
