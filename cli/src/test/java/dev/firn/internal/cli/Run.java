package dev.firn.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;

/** One run of the command, in this JVM. */
record Run(int exitCode, String out, String err) {
  static Run firn(Object... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int code =
        Firn.run(
            new PrintWriter(out),
            new PrintWriter(err),
            Stream.of(args).map(String::valueOf).toArray(String[]::new));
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
