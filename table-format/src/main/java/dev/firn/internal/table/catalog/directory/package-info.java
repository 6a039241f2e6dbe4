/** Tables whose versions are numbered files in their own directory. */
@NullMarked
package dev.firn.internal.table.catalog.directory;

import org.jspecify.annotations.NullMarked;
