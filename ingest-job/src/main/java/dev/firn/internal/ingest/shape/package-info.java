/** Works out the columns that records need. */
@NullMarked
package dev.firn.internal.ingest.shape;

import org.jspecify.annotations.NullMarked;
