/** Turns equality deletes into position deletes or deletion vectors, which every engine reads. */
@NullMarked
package dev.firn.internal.maintenance.conversion;

import org.jspecify.annotations.NullMarked;
