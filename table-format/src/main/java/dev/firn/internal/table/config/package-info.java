/** Typed access to properties and options. */
@NullMarked
package dev.firn.internal.table.config;

import org.jspecify.annotations.NullMarked;
