/** Reads data and delete files in Avro's format. */
@NullMarked
package dev.firn.internal.data.format.avro;

import org.jspecify.annotations.NullMarked;
