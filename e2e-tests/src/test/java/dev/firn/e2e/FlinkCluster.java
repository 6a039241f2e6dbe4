package dev.firn.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.demo.EmbeddedKafka;
import dev.firn.internal.table.json.Json;
import dev.firn.testing.SharedData;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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
  private final Compose compose = Compose.read();
  private final Map<String, String> settings;
  private final Map<String, String> replacements = new HashMap<>();
  private final Path root;
  private final Path home;
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port = Server.freePort();
  private final List<Server> servers = new ArrayList<>();

  /** The settings go on top of the file's. */
  FlinkCluster(Path root, EmbeddedKafka kafka, String catalog, Map<String, String> settings)
      throws Exception {
    this.settings = settings;
    this.root = root;
    home = root.resolve("opt/flink");
    replacements.put("kafka:9092", kafka.bootstrapServers());
    replacements.put("http://catalog:8181", catalog);
    replacements.put("http://minio:9000", Minio.endpoint());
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
    settings.forEach(config::setString);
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

  void addToLib(String classPath) throws IOException {
    for (String jar : classPath.split(File.pathSeparator, -1)) {
      Files.copy(Path.of(jar), home.resolve("lib").resolve(Path.of(jar).getFileName()));
    }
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

  /** Waits for all of them. Fails at once if the given process has died. */
  void awaitTaskManagers(int count, Server process) {
    process.awaitReady(() -> get("/overview").get("taskmanagers").asInt() == count);
  }

  /** Flink's own copy, at the address in the settings. */
  void startZooKeeper() throws IOException {
    String[] address = settings.get("high-availability.zookeeper.quorum").split(":", 2);
    Files.write(
        home.resolve("conf/zoo.cfg"),
        List.of(
            "clientPortAddress=" + address[0],
            "clientPort=" + address[1],
            "admin.enableServer=false",
            "tickTime=2000",
            "dataDir=" + root.resolve("zookeeper")));
    servers.add(
        new Server(
            root.resolve("zookeeper.log"),
            environment("jobmanager"),
            home.resolve("bin/flink-console.sh"),
            "zookeeper",
            "--zkConfigFile",
            home.resolve("conf/zoo.cfg"),
            "--peerId",
            1));
  }

  /** A service that submits a job and ends. Returns what it printed. */
  String submit(String service) throws Exception {
    return run(compose.command(service));
  }

  List<ClusterJob> sql(String script) throws Exception {
    Path file = Files.writeString(root.resolve("job.sql"), local(script));
    return ClusterJob.in(this, run(List.of("bin/sql-client.sh", "--file", file.toString())));
  }

  /** One of the distribution's commands, as a container would be given it. */
  String run(List<String> command) throws Exception {
    return Programs.run(
            home,
            environment("jobmanager"),
            command.stream()
                .map(word -> word.startsWith("bin/") ? home.resolve(word) : local(word))
                .toArray())
        .successfulOutput();
  }

  JsonNode get(String path) throws IOException {
    return request(path, HttpRequest.newBuilder());
  }

  JsonNode send(String method, String path, JsonNode body) throws IOException {
    return request(
        path,
        HttpRequest.newBuilder()
            .method(method, HttpRequest.BodyPublishers.ofString(body.toString())));
  }

  private JsonNode request(String path, HttpRequest.Builder request) throws IOException {
    request.uri(URI.create("http://127.0.0.1:" + port + path)).timeout(Duration.ofMinutes(1));
    HttpResponse<String> response;
    try {
      response = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    if (response.statusCode() >= 300) {
      throw new IOException(path + ": " + response.body());
    }
    return Json.parse(response.body());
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
