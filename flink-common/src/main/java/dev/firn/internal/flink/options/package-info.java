/** The flags and table properties that the jobs share. */
@NullMarked
package dev.firn.internal.flink.options;

import org.jspecify.annotations.NullMarked;
