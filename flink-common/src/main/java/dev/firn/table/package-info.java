/** How programs name a table. */
@NullMarked
package dev.firn.table;

import org.jspecify.annotations.NullMarked;
