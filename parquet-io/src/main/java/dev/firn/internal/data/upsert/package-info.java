/** Turns changes to the rows of a table with a primary key into data and equality delete files. */
@NullMarked
package dev.firn.internal.data.upsert;

import org.jspecify.annotations.NullMarked;
