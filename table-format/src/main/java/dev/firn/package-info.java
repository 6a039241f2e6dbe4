/** What every part of Firn's public API shares. */
@NullMarked
package dev.firn;

import org.jspecify.annotations.NullMarked;
