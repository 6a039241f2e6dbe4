/** The catalog in a relational database, as Apache Iceberg and PyIceberg lay it out. */
@NullMarked
package dev.firn.internal.table.catalog.jdbc;

import org.jspecify.annotations.NullMarked;
