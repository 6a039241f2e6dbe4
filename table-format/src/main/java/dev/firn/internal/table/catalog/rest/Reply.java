package dev.firn.internal.table.catalog.rest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.text.Secrets;
import java.net.HttpURLConnection;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A server's answer.
 *
 * @param body a missing node unless it is JSON
 */
public record Reply(int status, JsonNode body, Optional<String> etag) {
  public boolean isSuccess() {
    return status / 100 == 2;
  }

  /** The kind of an error, such as {@code NoSuchTableException}. */
  String errorType() {
    return body.path("error").path("type").asText("");
  }

  /** The status, and what the server says about it in the catalog's form or OAuth's. */
  public String describe() {
    JsonNode error = body.path("error");
    return Stream.of(
            "HTTP " + status,
            errorType(),
            error.path("message").asText(""),
            error.isTextual() ? error.textValue() : "",
            body.path("error_description").asText(""),
            body.path("message").asText(""))
        .filter(part -> !part.isBlank())
        .collect(Collectors.joining(": "));
  }

  /** Servers quote what they were sent. */
  Reply hiding(Secrets secrets) {
    return new Reply(status, hide(body, secrets), etag);
  }

  private static JsonNode hide(JsonNode node, Secrets secrets) {
    if (node.isTextual()) {
      return TextNode.valueOf(secrets.hide(node.textValue()));
    }
    ObjectNode hidden = Json.object();
    node.properties().forEach(entry -> hidden.set(entry.getKey(), hide(entry.getValue(), secrets)));
    return hidden;
  }

  /** A 404 of a proxy, or for a wrong prefix, says nothing about what was asked for. */
  boolean isMissing() {
    return status == HttpURLConnection.HTTP_NOT_FOUND
        && body.path("error").isObject()
        && !errorType().equals("NoSuchWarehouseException");
  }
}
