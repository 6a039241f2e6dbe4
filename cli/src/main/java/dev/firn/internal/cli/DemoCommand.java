package dev.firn.internal.cli;

import dev.firn.internal.demo.Demo;
import dev.firn.internal.table.storage.Locations;
import java.io.PrintWriter;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description =
        "Runs Kafka into a table and back, through a failure, on an embedded Kafka and Flink.")
final class DemoCommand extends Subcommand {
  @Option(
      names = "--warehouse",
      paramLabel = "DIR",
      description = "Where to leave the table. Default: a new temporary directory.")
  @Nullable String warehouse;

  @Override
  void run(PrintWriter out, PrintWriter progress) throws Exception {
    new Demo(
            warehouse == null
                ? Files.createTempDirectory("firn-demo")
                : Files.createDirectories(Locations.toPath(warehouse)),
            progress)
        .run(out);
  }
}
