/** Works out the columns that records need. */
@NullMarked
package dev.firn.internal.ingest.infer;

import org.jspecify.annotations.NullMarked;
