/** From flags to a job that is ready to run. */
@NullMarked
package dev.firn.internal.ingest.job;

import org.jspecify.annotations.NullMarked;
