/** What the tables say about how far the job has come, which is all its state. */
@NullMarked
package dev.firn.internal.ingest.ledger;

import org.jspecify.annotations.NullMarked;
