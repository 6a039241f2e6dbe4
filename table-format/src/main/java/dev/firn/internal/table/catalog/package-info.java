/** Where the current version of a table is recorded, and how it is swapped. */
@NullMarked
package dev.firn.internal.table.catalog;

import org.jspecify.annotations.NullMarked;
