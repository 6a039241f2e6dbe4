/** SQL scripts as text: their statements, what each does, and the secrets in them. */
@NullMarked
package dev.firn.internal.cli.script;

import org.jspecify.annotations.NullMarked;
