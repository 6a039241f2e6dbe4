/** Avro records, with a schema from a file or from a registry. */
@NullMarked
package dev.firn.internal.ingest.avro;

import org.jspecify.annotations.NullMarked;
