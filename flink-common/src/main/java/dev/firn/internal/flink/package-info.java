/** Flink's types, and how they correspond to a table's. */
@NullMarked
package dev.firn.internal.flink;

import org.jspecify.annotations.NullMarked;
