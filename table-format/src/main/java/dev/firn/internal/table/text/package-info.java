/** Text that users give: tokens, spellings, URLs, small files, and the secrets in them. */
@NullMarked
package dev.firn.internal.table.text;

import org.jspecify.annotations.NullMarked;
