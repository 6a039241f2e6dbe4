/** Amazon S3, and the object stores that speak its protocol. */
@NullMarked
package dev.firn.internal.table.storage.s3;

import org.jspecify.annotations.NullMarked;
