/** Strict access to JSON documents. */
@NullMarked
package dev.firn.internal.json;

import org.jspecify.annotations.NullMarked;
