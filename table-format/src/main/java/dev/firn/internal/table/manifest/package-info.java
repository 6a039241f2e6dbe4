/** Manifest lists, manifests and the files that they track. */
@NullMarked
package dev.firn.internal.table.manifest;

import org.jspecify.annotations.NullMarked;
