/** The source's enumerator, splits and readers. */
@NullMarked
package dev.firn.internal.source;

import org.jspecify.annotations.NullMarked;
