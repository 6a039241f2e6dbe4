/** The DataStream source. */
@NullMarked
package dev.firn.source;

import org.jspecify.annotations.NullMarked;
