package dev.firn.internal.table.storage.s3;

import dev.firn.FirnException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An object, or a prefix of objects. The key is taken literally. */
record S3Location(String uri, String bucket, String key) {
  private static final Pattern URI_FORM = Pattern.compile("[^:]+://([^/]+)/?(.*)", Pattern.DOTALL);

  static S3Location of(String uri) {
    Matcher parts = URI_FORM.matcher(uri);
    if (!parts.matches()) {
      throw new FirnException("'" + uri + "' names no bucket");
    }
    return new S3Location(uri, parts.group(1), parts.group(2));
  }

  /** What the keys below this directory start with. */
  String prefix() {
    return key.isEmpty() ? "" : key + "/";
  }

  /** The URI of a key below this directory. */
  String below(String fullKey) {
    return uri + "/" + fullKey.substring(prefix().length());
  }
}
