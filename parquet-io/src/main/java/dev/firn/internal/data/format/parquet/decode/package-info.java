/** Decoders of Parquet's encodings, which yield values in their physical types. */
@NullMarked
package dev.firn.internal.data.format.parquet.decode;

import org.jspecify.annotations.NullMarked;
