/** What sinks and readers record in a table: who they are, how far each is, and completeness. */
@NullMarked
package dev.firn.internal.table.progress;

import org.jspecify.annotations.NullMarked;
