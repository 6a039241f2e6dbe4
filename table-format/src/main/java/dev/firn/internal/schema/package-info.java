/** Schemas, types and the values that they hold. */
@NullMarked
package dev.firn.internal.schema;

import org.jspecify.annotations.NullMarked;
