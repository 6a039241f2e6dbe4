/** Rows held column by column in primitive arrays, and helpers for the bytes in them. */
@NullMarked
package dev.firn.internal.data.vector;

import org.jspecify.annotations.NullMarked;
