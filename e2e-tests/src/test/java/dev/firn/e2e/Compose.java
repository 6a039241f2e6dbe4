package dev.firn.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.table.json.Json;
import dev.firn.testing.SharedData;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;

/** docker-compose.yml, as Compose reads it. */
record Compose(JsonNode services) {
  static Compose read() throws Exception {
    return new Compose(
        Json.parse(
                Programs.run(
                        SharedData.projectRoot(),
                        Map.of(),
                        Programs.tool("docker-compose"),
                        "config",
                        "--format",
                        "json")
                    .successfulOutput())
            .get("services"));
  }

  List<String> command(String service) {
    return StreamSupport.stream(services.get(service).get("command").spliterator(), false)
        .map(JsonNode::asText)
        .toList();
  }

  Map<String, String> environment(String service) {
    Map<String, String> variables = new HashMap<>();
    services
        .get(service)
        .get("environment")
        .properties()
        .forEach(entry -> variables.put(entry.getKey(), entry.getValue().asText()));
    return variables;
  }

  /** Files of the checkout, by where a container sees them. */
  Map<String, Path> mounts(String service) {
    return services.get(service).findParents("source").stream()
        .filter(mount -> mount.get("type").asText().equals("bind"))
        .collect(
            Collectors.toMap(
                mount -> mount.get("target").asText(),
                mount -> Path.of(mount.get("source").asText())));
  }
}
