/** What the readers of all file formats have in common. */
@NullMarked
package dev.firn.internal.data.format;

import org.jspecify.annotations.NullMarked;
