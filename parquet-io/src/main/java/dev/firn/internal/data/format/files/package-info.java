/** Opens a data or delete file with the reader for its format. */
@NullMarked
package dev.firn.internal.data.format.files;

import org.jspecify.annotations.NullMarked;
