/** The tokens of the small languages that users type. */
@NullMarked
package dev.firn.internal.text;

import org.jspecify.annotations.NullMarked;
