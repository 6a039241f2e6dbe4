/** Planning which files a read has to open. */
@NullMarked
package dev.firn.internal.table.scan;

import org.jspecify.annotations.NullMarked;
