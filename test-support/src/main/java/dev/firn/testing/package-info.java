/** What the tests of several modules share. Rows are lists of boxed values. */
@NullMarked
package dev.firn.testing;

import org.jspecify.annotations.NullMarked;
