/** The kinds of record that the sink takes, each copied into column vectors. */
@NullMarked
package dev.firn.internal.sink.input;

import org.jspecify.annotations.NullMarked;
