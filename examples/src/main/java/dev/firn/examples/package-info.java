/** Short pipelines to copy from. They are not part of the API. */
@NullMarked
package dev.firn.examples;

import org.jspecify.annotations.NullMarked;
