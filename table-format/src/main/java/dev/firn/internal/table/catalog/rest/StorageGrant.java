package dev.firn.internal.table.catalog.rest;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The properties for a table's files, with any credentials that the catalog has vended.
 *
 * @param byPrefix those that replace them for some locations
 */
record StorageGrant(Map<String, String> general, Map<String, Map<String, String>> byPrefix) {
  /** For credentials that do not say when they expire. */
  private static final Duration DEFAULT_LIFE = Duration.ofMinutes(15);

  /** From the answer to loading a table. */
  static Lease.Grant<StorageGrant> read(JsonNode answer, Map<String, String> options) {
    Map<String, String> general = over(options, answer);
    Map<String, Map<String, String>> byPrefix = new HashMap<>();
    for (JsonNode credential : answer.path("storage-credentials")) {
      byPrefix.put(credential.path("prefix").asText(), over(general, credential));
    }
    Instant expires =
        Stream.concat(Stream.of(general), byPrefix.values().stream())
            .map(properties -> properties.getOrDefault("s3.session-token-expires-at-ms", ""))
            .filter(millis -> millis.matches("\\d{1,18}"))
            .map(millis -> Instant.ofEpochMilli(Long.parseLong(millis)))
            .min(Comparator.naturalOrder())
            .orElse(Instant.now().plus(DEFAULT_LIFE));
    return new Lease.Grant<>(new StorageGrant(general, byPrefix), expires);
  }

  Map<String, String> properties(String location) {
    return byPrefix.entrySet().stream()
        .filter(credential -> (location + "/").startsWith(credential.getKey()))
        .max(Comparator.comparingInt(credential -> credential.getKey().length()))
        .map(Map.Entry::getValue)
        .orElse(general);
  }

  private static Map<String, String> over(Map<String, String> base, JsonNode holder) {
    Map<String, String> merged = new HashMap<>(base);
    JsonNode config = holder.path("config");
    if (config.has("s3.access-key-id")) {
      merged.remove("s3.session-token");
    }
    config.properties().forEach(entry -> merged.put(entry.getKey(), entry.getValue().asText()));
    return merged;
  }

  @Override
  public String toString() {
    return "Credentials for " + byPrefix.keySet();
  }
}
