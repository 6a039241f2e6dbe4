/** Runs the tasks that keep tables in shape, round after round, and reports on them. */
@NullMarked
package dev.firn.internal.maintenance.run;

import org.jspecify.annotations.NullMarked;
