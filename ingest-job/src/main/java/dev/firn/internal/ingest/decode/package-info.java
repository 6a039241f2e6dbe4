/** Turns messages into rows, whatever their format. */
@NullMarked
package dev.firn.internal.ingest.decode;

import org.jspecify.annotations.NullMarked;
