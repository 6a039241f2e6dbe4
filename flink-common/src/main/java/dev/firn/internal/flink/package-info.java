/** What the connectors and jobs share: types, declarations, serializers, flags and storage. */
@NullMarked
package dev.firn.internal.flink;

import org.jspecify.annotations.NullMarked;
