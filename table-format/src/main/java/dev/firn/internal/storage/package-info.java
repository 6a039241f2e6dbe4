/** Where the bytes of a table lie. */
@NullMarked
package dev.firn.internal.storage;

import org.jspecify.annotations.NullMarked;
