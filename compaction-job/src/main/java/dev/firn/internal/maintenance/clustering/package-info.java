/** Rewrites manifests so that each covers a narrow range of partitions. */
@NullMarked
package dev.firn.internal.maintenance.clustering;

import org.jspecify.annotations.NullMarked;
