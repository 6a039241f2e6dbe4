/** The operators that write the job's files and commit them. */
@NullMarked
package dev.firn.internal.ingest.write;

import org.jspecify.annotations.NullMarked;
