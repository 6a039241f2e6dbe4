/** What {@code firn sql} keeps of a script, so that a later run goes on where it stopped. */
@NullMarked
package dev.firn.internal.cli.resume;

import org.jspecify.annotations.NullMarked;
