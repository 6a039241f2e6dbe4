/** The client side of Iceberg's REST catalog protocol. */
@NullMarked
package dev.firn.internal.table.catalog.rest;

import org.jspecify.annotations.NullMarked;
