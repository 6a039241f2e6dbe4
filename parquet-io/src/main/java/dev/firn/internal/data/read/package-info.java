/** Reads the rows of a table's files: projected, filtered and without those deleted. */
@NullMarked
package dev.firn.internal.data.read;

import org.jspecify.annotations.NullMarked;
