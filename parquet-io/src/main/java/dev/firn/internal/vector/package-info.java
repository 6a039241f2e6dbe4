/** Rows held column by column in primitive arrays. */
@NullMarked
package dev.firn.internal.vector;

import org.jspecify.annotations.NullMarked;
