package dev.firn.internal.cli;

import dev.firn.FirnException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "sql",
    description =
        "Runs a Flink SQL script on an embedded cluster. Waits for each job, and stops at the first failure.")
final class SqlCommand extends Subcommand {
  @Option(
      names = {"-f", "--file"},
      required = true,
      paramLabel = "FILE",
      description = "The script, in UTF-8.")
  Path file = Path.of("");

  @Override
  void run(PrintWriter out, PrintWriter progress) throws IOException {
    List<SqlScript.Statement> statements = SqlScript.read(file);
    try (SqlSession session = new SqlSession(out)) {
      for (SqlScript.Statement statement : statements) {
        String place = file + ":" + statement.line();
        progress.println(place + "  " + statement.headline());
        try {
          session.execute(statement.text());
        } catch (RuntimeException e) {
          throw new FirnException(place + ": " + Failures.describe(e), e);
        }
      }
      if (session.isInStatementSet()) {
        throw new FirnException(file + " ends within BEGIN STATEMENT SET, so that set was not run");
      }
    }
  }
}
