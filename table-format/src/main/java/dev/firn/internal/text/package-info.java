/** Text that users give: tokens, spellings, URLs, small files, and the secrets in them. */
@NullMarked
package dev.firn.internal.text;

import org.jspecify.annotations.NullMarked;
