/** The units of work, and the events, that pass between the enumerator and the readers. */
@NullMarked
package dev.firn.internal.source.split;

import org.jspecify.annotations.NullMarked;
