package dev.firn.internal.table.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.FirnException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Addresses of servers, and the values that go into them. */
public final class Urls {
  private Urls() {}

  /** An option's value as a base URL, without a final slash. A wrong one may hold a password. */
  public static URI http(String text, String option) {
    String advice = "'" + option + "' must be an http:// or https:// URL without a user or a query";
    try {
      URI uri = new URI(text.strip().replaceFirst("/+$", ""));
      if (!String.valueOf(uri.getScheme()).matches("(?i)https?")
          || uri.getHost() == null
          || uri.getUserInfo() != null
          || uri.getQuery() != null) {
        throw new FirnException(advice);
      }
      return uri;
    } catch (URISyntaxException e) {
      throw new FirnException(advice);
    }
  }

  /** For a path or a query alike: a space is %20, since a server takes + literally in a path. */
  public static String encode(String value) {
    return URLEncoder.encode(value, UTF_8).replace("+", "%20").replace("*", "%2A");
  }

  public static String form(Map<String, String> values) {
    return new TreeMap<>(values)
        .entrySet().stream()
            .map(value -> encode(value.getKey()) + "=" + encode(value.getValue()))
            .collect(Collectors.joining("&"));
  }
}
