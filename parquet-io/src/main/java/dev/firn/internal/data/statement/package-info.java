/** Overwrites and deletes: changes to rows that are in a table already. */
@NullMarked
package dev.firn.internal.data.statement;

import org.jspecify.annotations.NullMarked;
