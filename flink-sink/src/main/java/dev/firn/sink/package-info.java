/** The DataStream sink. */
@NullMarked
package dev.firn.sink;

import org.jspecify.annotations.NullMarked;
