/** The sink's topology, writers and options. */
@NullMarked
package dev.firn.internal.sink;

import org.jspecify.annotations.NullMarked;
