/** Decodes splits and emits their rows. */
@NullMarked
package dev.firn.internal.source.reader;

import org.jspecify.annotations.NullMarked;
