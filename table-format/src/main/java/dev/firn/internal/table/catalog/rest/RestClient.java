package dev.firn.internal.table.catalog.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.FirnException;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.retry.Backoff;
import dev.firn.internal.table.retry.RetryPolicy;
import dev.firn.internal.table.text.Secrets;
import dev.firn.internal.table.text.Urls;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Authenticated requests to one catalog, under the configuration that it hands out. Thread-safe.
 */
final class RestClient {
  static final int TOO_MANY_REQUESTS = 429;

  /** The protocol's own status for credentials that have run out. */
  private static final int AUTHENTICATION_TIMEOUT = 419;

  private static final RetryPolicy READS = new RetryPolicy(6, 200, 5_000, 120_000);

  /**
   * A request.
   *
   * @param action what it does, for messages
   * @param path below the catalog's prefix, encoded, and with its query
   */
  record Request(String action, String path, Map<String, String> headers) {
    Request(String action, String path) {
      this(action, path, Map.of());
    }
  }

  private final Http http = new Http();
  private final Map<String, String> given;
  private final URI uri;
  private final BearerTokens tokens;
  private final Optional<SigV4> signer;
  private @Nullable Map<String, String> merged;
  private boolean listsViews;

  RestClient(URI uri, Map<String, String> options) {
    this.uri = uri;
    given = options;
    tokens = new BearerTokens(http, uri, options);
    signer = SigV4.of(options);
  }

  /** The server's defaults, the user's options, and the server's overrides, each above the last. */
  synchronized Map<String, String> options() throws IOException {
    if (merged == null) {
      String warehouse = given.get("warehouse");
      Request request = new Request("read its configuration", "");
      URI config =
          URI.create(
              uri
                  + "/v1/config"
                  + (warehouse == null ? "" : "?warehouse=" + Urls.encode(warehouse)));
      JsonNode body = successful(request, get(request, config, given));
      Map<String, String> options = new HashMap<>(Json.map(body, "defaults", JsonNode::asText));
      options.putAll(given);
      options.putAll(Json.map(body, "overrides", JsonNode::asText));
      listsViews =
          body.path("endpoints")
              .valueStream()
              .anyMatch(endpoint -> endpoint.asText().endsWith("/views"));
      merged = options;
    }
    return merged;
  }

  synchronized boolean keepsViews() throws IOException {
    return new TableProperties(options()).flag("view-endpoints-supported", false) || listsViews;
  }

  /** Retried for a short while, if the server or the way to it fails. */
  Reply get(Request request) throws IOException {
    return get(request, resolve(request), options());
  }

  /**
   * Sent at most once, apart from refusals that change nothing.
   *
   * @throws CommitUnknownException if the server may have acted on it, or may yet
   */
  Reply post(Request request, JsonNode body) throws IOException {
    return change("POST", request, body.toString().getBytes(UTF_8));
  }

  /** The same. */
  Reply delete(Request request) throws IOException {
    return change("DELETE", request, new byte[0]);
  }

  private Reply change(String method, Request request, byte[] body) throws IOException {
    Reply reply = send(method, request, resolve(request), options(), body);
    if (reply.status() >= 500 || reply.status() == HttpURLConnection.HTTP_CLIENT_TIMEOUT) {
      throw new CommitUnknownException(describe(request, reply));
    }
    if (reply.status() == TOO_MANY_REQUESTS) {
      throw new IOException(describe(request, reply));
    }
    return reply;
  }

  /** The body of a reply that must be a success. */
  JsonNode successful(Request request, Reply reply) {
    if (!reply.isSuccess() || !reply.body().isObject()) {
      throw new FirnException(
          describe(request, reply) + (reply.isSuccess() ? ", which is not JSON" : ""));
    }
    return reply.body();
  }

  /** For a reply that may have no body. */
  void check(Request request, Reply reply) {
    if (!reply.isSuccess()) {
      throw new FirnException(describe(request, reply));
    }
  }

  String describe(Request request, Reply reply) {
    return "The catalog at "
        + uri
        + " was asked to "
        + request.action()
        + ", and answered "
        + reply.describe();
  }

  private URI resolve(Request request) throws IOException {
    String prefix = options().getOrDefault("prefix", "").replaceAll("^/+|/+$", "");
    // Servers send it encoded, or nearly so.
    String encoded =
        Pattern.compile("[^\\w/%.~:-]")
            .matcher(prefix)
            .replaceAll(found -> Urls.encode(found.group()));
    return URI.create(
        Urls.http(options().getOrDefault("uri", uri.toString()), "uri")
            + "/v1/"
            + (prefix.isEmpty() ? "" : encoded + "/")
            + request.path());
  }

  private Reply get(Request request, URI target, Map<String, String> options) throws IOException {
    try {
      return new Backoff(READS, () -> {})
          .retry(
              "a request to the catalog",
              () -> {
                Reply reply = send("GET", request, target, options, new byte[0]);
                if (reply.status() >= 500 || reply.status() == TOO_MANY_REQUESTS) {
                  throw new IOException(describe(request, reply));
                }
                return reply;
              });
    } catch (FirnException e) {
      // A caller may be more patient, and must be able to tell that trying again can help.
      if (e.getCause() instanceof IOException outage) {
        throw outage;
      }
      throw e;
    }
  }

  private Reply send(
      String method, Request request, URI target, Map<String, String> options, byte[] body)
      throws IOException {
    Reply reply = sendOnce(method, request, target, options, body);
    if (isUnauthenticated(reply) && tokens.refused()) {
      reply = sendOnce(method, request, target, options, body);
    }
    if (isUnauthenticated(reply) || reply.status() == HttpURLConnection.HTTP_FORBIDDEN) {
      String who =
          tokens
              .principal()
              .or(() -> signer.map(SigV4::principal))
              .orElse("a client without a 'token' or 'credential'");
      throw new FirnException(
          "The catalog at "
              + uri
              + (isUnauthenticated(reply)
                  ? " does not accept " + who + ", who asked to "
                  : " does not allow " + who + " to ")
              + request.action()
              + ": "
              + reply.describe());
    }
    return reply;
  }

  private Reply sendOnce(
      String method, Request request, URI target, Map<String, String> options, byte[] body)
      throws IOException {
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    headers.put("Content-Type", "application/json");
    headers.put("X-Iceberg-Access-Delegation", "vended-credentials");
    new TableProperties(options)
        .startingWith("header.")
        .forEach((key, value) -> headers.put(key.substring("header.".length()), value));
    headers.putAll(request.headers());
    Optional<String> token = tokens.current();
    token.ifPresent(bearer -> headers.put("Authorization", "Bearer " + bearer));
    Map<String, String> sent =
        signer.isPresent() ? signer.get().sign(method, target, headers, body) : headers;
    try {
      Reply reply = http.send(method, target, sent, body);
      return reply.isSuccess()
          ? reply
          : reply.hiding(
              Secrets.of(options)
                  .and(token.orElse(""))
                  .and(sent.getOrDefault("X-Amz-Security-Token", "")));
    } catch (IOException e) {
      if (method.equals("GET") || e instanceof Http.NotSentException) {
        throw e;
      }
      throw new CommitUnknownException(
          "The catalog was asked to " + request.action() + ". " + e.getMessage(), e);
    }
  }

  private static boolean isUnauthenticated(Reply reply) {
    return reply.status() == HttpURLConnection.HTTP_UNAUTHORIZED
        || reply.status() == AUTHENTICATION_TIMEOUT;
  }
}
