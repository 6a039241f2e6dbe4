/** Maintenance as a Flink job: rounds in the JobManager, and rewrites in the TaskManagers. */
@NullMarked
package dev.firn.internal.maintenance.job;

import org.jspecify.annotations.NullMarked;
