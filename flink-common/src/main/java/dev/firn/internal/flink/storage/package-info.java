/** Flink's file systems as a table's storage. */
@NullMarked
package dev.firn.internal.flink.storage;

import org.jspecify.annotations.NullMarked;
