/** The options of a read, and what is fixed about it when its job is built. */
@NullMarked
package dev.firn.internal.source.plan;

import org.jspecify.annotations.NullMarked;
