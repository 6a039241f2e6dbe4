/** Views, in the format of Iceberg's view specification. */
@NullMarked
package dev.firn.internal.table.view;

import org.jspecify.annotations.NullMarked;
