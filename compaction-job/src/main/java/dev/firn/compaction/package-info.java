/** The job that keeps a table in shape. */
@NullMarked
package dev.firn.compaction;

import org.jspecify.annotations.NullMarked;
