/** What is fixed about a sink when its job is built. */
@NullMarked
package dev.firn.internal.sink.plan;

import org.jspecify.annotations.NullMarked;
