/** Where the bytes of a table lie. */
@NullMarked
package dev.firn.internal.table.storage;

import org.jspecify.annotations.NullMarked;
