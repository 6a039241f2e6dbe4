/** Strict access to JSON documents. */
@NullMarked
package dev.firn.internal.table.json;

import org.jspecify.annotations.NullMarked;
