/** The shuffle before the writers, which brings the rows of a partition or a key together. */
@NullMarked
package dev.firn.internal.sink.route;

import org.jspecify.annotations.NullMarked;
