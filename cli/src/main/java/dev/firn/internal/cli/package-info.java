/** The firn command. Its commands and flags are the API; its classes are not. */
@NullMarked
package dev.firn.internal.cli;

import org.jspecify.annotations.NullMarked;
