package dev.firn.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.json.Json;
import dev.firn.testing.SharedData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.GlobalConfiguration;

/**
 * The Flink services of docker-compose.yml as processes of a real distribution. They get its files,
 * settings and commands, with other paths and addresses.
 */
final class FlinkCluster implements AutoCloseable {
  private final Compose compose;
  private final Map<String, String> replacements = new HashMap<>();
  private final Path root;
  private final Path home;
  private final int port = Server.freePort();
  private final List<Server> servers = new ArrayList<>();

  FlinkCluster(Compose compose, Path root, Map<String, String> addresses) throws Exception {
    this.compose = compose;
    this.root = root;
    home = root.resolve("opt/flink");
    replacements.putAll(addresses);
    replacements.put("/opt/firn/", root + "/opt/firn/");
    replacements.put("file:///", "file://" + root + "/");
    replacements.put(": jobmanager", ": 127.0.0.1");
    String distribution =
        Programs.run(root, Map.of(), SharedData.projectRoot().resolve("e2e-tests/install-flink"))
            .successfulOutput()
            .strip();
    Files.createDirectories(home.resolve("log"));
    Programs.run(root, Map.of(), "cp", "-r", distribution + "/.", home).successfulOutput();
    for (Map.Entry<String, Path> mount : compose.mounts("jobmanager").entrySet()) {
      Path target = Path.of(root + mount.getKey());
      Files.createDirectories(target.getParent());
      if (mount.getKey().endsWith(".jar")) {
        Files.copy(mount.getValue(), target);
      } else {
        Files.writeString(target, local(Files.readString(mount.getValue())));
      }
    }
    configure();
  }

  private void configure() throws IOException {
    Configuration config = GlobalConfiguration.loadConfiguration(home.resolve("conf").toString());
    local(compose.environment("jobmanager").get("FLINK_PROPERTIES"))
        .lines()
        .map(line -> line.split(": ", 2))
        .forEach(entry -> config.setString(entry[0], entry[1]));
    Stream.of(
            "jobmanager.bind-host",
            "taskmanager.bind-host",
            "taskmanager.host",
            "rest.bind-address")
        .forEach(key -> config.setString(key, "127.0.0.1"));
    config.setString("rest.port", String.valueOf(port));
    config.setString("jobmanager.rpc.port", String.valueOf(Server.freePort()));
    config.setString("io.tmp.dirs", root.toString());
    // To notice a dead TaskManager soon.
    config.setString("heartbeat.interval", "1s");
    Files.write(
        home.resolve("conf/config.yaml"),
        ConfigurationUtils.convertConfigToWritableLines(config, true));
  }

  private String local(String text) {
    for (Map.Entry<String, String> replacement : replacements.entrySet()) {
      text = text.replace(replacement.getKey(), replacement.getValue());
    }
    return text;
  }

  private Map<String, String> environment(String service) {
    Map<String, String> variables = compose.environment(service);
    variables.putAll(
        Map.of(
            "AWS_ACCESS_KEY_ID",
            Minio.KEY,
            "AWS_SECRET_ACCESS_KEY",
            Minio.SECRET,
            "FLINK_PID_DIR",
            root.toString(),
            "HOME",
            root.toString(),
            "JAVA_TOOL_OPTIONS",
            String.join(" ", Programs.words(Programs.SHORT_LIVED, Programs.CHEAP_COLLECTOR))));
    return variables;
  }

  /** The JobManager or a TaskManager. */
  Server start(String service) throws IOException {
    Server server =
        new Server(
            root.resolve(service + servers.size() + ".log"),
            environment(service),
            home.resolve("bin/" + service + ".sh"),
            "start-foreground");
    servers.add(server);
    return server;
  }

  /** A service that submits a job and ends. Returns what it printed. */
  String submit(String service) throws Exception {
    return Programs.run(
            home,
            environment(service),
            compose.command(service).stream()
                .map(word -> word.startsWith("bin/") ? home.resolve(word) : local(word))
                .toArray())
        .successfulOutput();
  }

  JsonNode get(String path) throws IOException {
    return Json.parse(Server.get("http://127.0.0.1:" + port + path));
  }

  /** All that the processes have logged. */
  String logs() throws IOException {
    try (Stream<Path> files = Files.walk(root, 4)) {
      StringBuilder all = new StringBuilder();
      for (Path log : files.filter(file -> file.toString().endsWith(".log")).toList()) {
        all.append(Files.readString(log));
      }
      return all.toString();
    }
  }

  @Override
  public void close() {
    servers.forEach(Server::close);
  }
}
