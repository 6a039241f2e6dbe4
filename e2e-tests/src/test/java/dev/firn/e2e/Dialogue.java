package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** A process that is costly to start, and so answers one line after another. */
final class Dialogue implements AutoCloseable {
  private static final int MAX_MINUTES = 10;

  private final Path log;
  private final Process process;
  private final Writer questions;
  private final BufferedReader answers;
  private String question;

  Dialogue(Map<String, String> environment, List<String> command) throws IOException {
    Path scratch = Server.scratch("dialogue");
    log = scratch.resolve("log.txt");
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(scratch.toFile()).redirectError(log.toFile());
    builder.environment().putAll(environment);
    process = builder.start();
    questions = process.outputWriter(UTF_8);
    answers = process.inputReader(UTF_8);
  }

  void ask(String line) throws IOException {
    question = line;
    questions.write(line + "\n");
    questions.flush();
  }

  void checkAlive() throws IOException {
    if (!process.isAlive()) {
      throw ended();
    }
  }

  /** The rest of the next line that starts so. */
  String answer(String prefix) throws Exception {
    // A test's timeout could not interrupt the read itself.
    FutureTask<String> answer = new FutureTask<>(() -> read(prefix));
    new Thread(answer).start();
    return answer.get(MAX_MINUTES, TimeUnit.MINUTES);
  }

  private String read(String prefix) throws IOException {
    for (String line = answers.readLine(); line != null; line = answers.readLine()) {
      if (line.startsWith(prefix)) {
        return line.substring(prefix.length());
      }
    }
    throw ended();
  }

  private AssertionError ended() throws IOException {
    return new AssertionError("The process ended at " + question + "\n" + Files.readString(log));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
