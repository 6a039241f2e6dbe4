/**
 * Keeps Flink's planner from changing a value on its way into a table. No connector interface sees
 * the casts that the planner adds, so this package works on the plan itself.
 */
@NullMarked
package dev.firn.internal.sql.planner;

import org.jspecify.annotations.NullMarked;
