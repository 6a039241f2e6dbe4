/** Flink's types and a user's declaration, in Iceberg's terms. */
@NullMarked
package dev.firn.internal.flink.types;

import org.jspecify.annotations.NullMarked;
