/** Firn beside its peers. The method is in docs/benchmarks.md. */
@NullMarked
package dev.firn.internal.benchmarks;

import org.jspecify.annotations.NullMarked;
