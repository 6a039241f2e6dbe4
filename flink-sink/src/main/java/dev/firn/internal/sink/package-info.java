/** The sink's topology and options. */
@NullMarked
package dev.firn.internal.sink;

import org.jspecify.annotations.NullMarked;
