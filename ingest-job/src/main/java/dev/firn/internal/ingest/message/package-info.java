/** What the job reads, whether from Kafka or from a file. */
@NullMarked
package dev.firn.internal.ingest.message;

import org.jspecify.annotations.NullMarked;
