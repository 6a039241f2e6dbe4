/** Finding a table and following its versions. */
@NullMarked
package dev.firn.internal.table.load;

import org.jspecify.annotations.NullMarked;
