package dev.firn.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One run of the command, in this JVM. */
record Run(int exitCode, String out, String err) {
  static Run firn(Object... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    List<String> words = new ArrayList<>(Stream.of(args).map(String::valueOf).toList());
    // No test may leave state in the home directory.
    if (words.indexOf("sql") == 0 && words.contains("-f") && !words.contains("--state")) {
      Path script = Path.of(words.get(words.indexOf("-f") + 1));
      words.addAll(List.of("--state", script.resolveSibling("state").toString()));
    }
    int code = Firn.run(new PrintWriter(out), new PrintWriter(err), words.toArray(String[]::new));
    return new Run(code, out.toString(), err.toString());
  }

  List<String> lines() {
    assertThat(exitCode).as(err).isZero();
    return out.lines().toList();
  }

  /** The message of a failure, which comes without a stack trace. */
  String failure() {
    assertThat(exitCode).as(out).isNotZero();
    assertThat(err).doesNotContain("\tat ").containsOnlyOnce("firn: ");
    return err.substring(err.indexOf("firn: ")).strip();
  }
}
