package dev.firn.internal.cli;

import dev.firn.FirnException;
import dev.firn.internal.cli.resume.StateRoot;
import dev.firn.internal.cli.script.SqlScript;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "sql",
    description =
        "Runs a Flink SQL script on an embedded cluster. Waits for each job, and stops at the first failure. A script with checkpoints goes on where it stopped.")
final class SqlCommand extends Subcommand {
  @Option(
      names = {"-f", "--file"},
      required = true,
      paramLabel = "FILE",
      description = "The script, in UTF-8.")
  Path file = Path.of("");

  @Option(
      names = "--state",
      paramLabel = "DIR",
      description = "Where scripts keep their state. The default is ~/.local/state/firn/sql.")
  @Nullable Path state;

  @Option(
      names = "--fresh",
      description = "Give up the script's state, retire its old sinks, and run all of it anew.")
  boolean fresh;

  @Override
  void run(PrintWriter out, PrintWriter progress) throws IOException {
    SqlScript script = SqlScript.read(file);
    UnaryOperator<String> hideSecrets = script.secrets()::hideInMessage;
    Log.hideSecretsWith(hideSecrets);
    try {
      new ScriptRunner(script, out, progress)
          .run(state == null ? StateRoot.ofUser() : new StateRoot(state), fresh);
    } catch (IOException | RuntimeException e) {
      throw new FirnException(
          hideSecrets.apply(Failures.describe(e)), MaskedCause.of(e, hideSecrets));
    }
  }
}
