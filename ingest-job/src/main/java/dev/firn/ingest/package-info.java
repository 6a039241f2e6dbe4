/** The ingest job. */
@NullMarked
package dev.firn.ingest;

import org.jspecify.annotations.NullMarked;
