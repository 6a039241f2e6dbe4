package dev.firn.e2e;

import dev.firn.testing.SharedData;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Spark with Apache Iceberg, in a JVM of its own, over a directory of tables. */
final class Spark implements AutoCloseable {
  private final Dialogue shell;

  Spark(Path warehouse) throws Exception {
    Path sources = SharedData.projectRoot().resolve("e2e-tests/src/test/spark");
    List<String> command =
        new ArrayList<>(Programs.words(Programs.java(), "-Xms512m", "-Xmx1g", Programs.CHEAP));
    Stream.of(
            "java.lang",
            "java.lang.invoke",
            "java.nio",
            "java.net",
            "java.util",
            "sun.nio.ch",
            "sun.util.calendar")
        .forEach(opened -> command.add("--add-opens=java.base/" + opened + "=ALL-UNNAMED"));
    command.addAll(
        List.of(
            "-cp",
            Programs.classPathOf(sources.resolve("pom.xml")),
            sources.resolve("SparkShell.java").toString(),
            warehouse.toString()));
    shell =
        new Dialogue(
            Map.of("SPARK_LOCAL_IP", "127.0.0.1", "SPARK_LOCAL_HOSTNAME", "localhost"), command);
  }

  /** The rows, sorted, with commas between their values. */
  List<String> run(String statement) throws Exception {
    shell.ask(statement);
    return Stream.of(shell.answer("rows:").split("\t", -1))
        .filter(row -> !row.isEmpty())
        .sorted()
        .toList();
  }

  @Override
  public void close() {
    shell.close();
  }
}
