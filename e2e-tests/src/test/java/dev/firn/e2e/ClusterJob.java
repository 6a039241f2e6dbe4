package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.table.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionFactory;

/** A job on a real cluster, through Flink's REST API. */
record ClusterJob(FlinkCluster flink, String id) {
  private static final Pattern ID = Pattern.compile("Job ?ID:? ([0-9a-f]{32})");

  /** Waits for longer than any recovery may take, and through a JobManager's absence. */
  static ConditionFactory patiently(String what) {
    return await(what)
        .atMost(Duration.ofMinutes(5))
        .pollInSameThread()
        .pollInterval(Duration.ofSeconds(1))
        .ignoreExceptionsInstanceOf(IOException.class);
  }

  /** Those that a client says that it has submitted. */
  static List<ClusterJob> in(FlinkCluster flink, String output) {
    // The SQL client reports a failed statement and exits with 0.
    assertThat(output).containsPattern(ID).doesNotContain("[ERROR]");
    return ID.matcher(output).results().map(id -> new ClusterJob(flink, id.group(1))).toList();
  }

  JsonNode get(String path) throws IOException {
    return flink.get("/jobs/" + id + path);
  }

  /** Whether every task runs. A job that has ended, by a refusal for one, fails the test. */
  boolean runs() throws IOException {
    JsonNode details = get("");
    if (Set.of("FAILED", "CANCELED", "FINISHED").contains(details.get("state").asText())) {
      throw new AssertionError(details.get("name") + " has ended: " + get("/exceptions"));
    }
    List<String> tasks = details.get("vertices").findValuesAsText("status");
    return !tasks.isEmpty() && tasks.stream().allMatch("RUNNING"::equals);
  }

  void cancel() throws IOException {
    flink.send("PATCH", "/jobs/" + id + "?mode=cancel", Json.object());
    awaitState("CANCELED");
  }

  /** Returns the savepoint. A job that is restarting refuses one, and is asked again. */
  String stop(Path directory) {
    String savepoint =
        patiently("a savepoint of " + id)
            .until(() -> tryToStop(directory), path -> !path.isEmpty());
    awaitState("FINISHED");
    return savepoint;
  }

  private String tryToStop(Path directory) throws IOException {
    JsonNode request = Json.object().put("targetDirectory", directory.toUri().toString());
    String ticket = flink.send("POST", "/jobs/" + id + "/stop", request).get("request-id").asText();
    return patiently("the answer to a stop of " + id)
        .until(
            () -> get("/savepoints/" + ticket),
            answer -> answer.at("/status/id").asText().equals("COMPLETED"))
        .at("/operation/location")
        .asText();
  }

  private void awaitState(String state) {
    patiently(id + " to be " + state).until(() -> get("").get("state").asText().equals(state));
  }
}
