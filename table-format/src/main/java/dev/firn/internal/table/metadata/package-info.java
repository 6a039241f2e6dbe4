/** Table metadata: schemas, specs, snapshots, refs and properties. */
@NullMarked
package dev.firn.internal.table.metadata;

import org.jspecify.annotations.NullMarked;
