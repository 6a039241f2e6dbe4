/** What a connector tells Flink, or learns from it, about the job around it. */
@NullMarked
package dev.firn.internal.flink.runtime;

import org.jspecify.annotations.NullMarked;
