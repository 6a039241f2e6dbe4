/** The binary forms of what Flink ships and keeps in checkpoints. */
@NullMarked
package dev.firn.internal.flink.state;

import org.jspecify.annotations.NullMarked;
