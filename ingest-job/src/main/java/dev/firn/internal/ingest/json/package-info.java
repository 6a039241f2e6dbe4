/** JSON records, read with Jackson's streaming parser. */
@NullMarked
package dev.firn.internal.ingest.json;

import org.jspecify.annotations.NullMarked;
