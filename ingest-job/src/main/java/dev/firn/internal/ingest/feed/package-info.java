/** Sources that keep no state, and start where the table says. */
@NullMarked
package dev.firn.internal.ingest.feed;

import org.jspecify.annotations.NullMarked;
