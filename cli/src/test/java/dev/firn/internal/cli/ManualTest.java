package dev.firn.internal.cli;

import static dev.firn.internal.cli.Run.firn;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import dev.firn.internal.cli.terminal.StatusLine;
import dev.firn.internal.flink.options.Flags;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.OrcFiles;
import dev.firn.testing.SharedData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** Runs each page's SQL and, unless they need a server, its first commands. Parses all others. */
class ManualTest {
  private static final Path DOCS = SharedData.projectRoot().resolve("docs");

  /** The arguments of a {@code firn} command, up to a comment, a pipe or a redirection. */
  private static final Pattern COMMAND =
      Pattern.compile("(?m)^(?:bin/)?firn ((?:'[^']*'|\"[^\"]*\"|[^#|>&\n])*)");

  private static final Pattern WORD = Pattern.compile("'[^']*'|\"[^\"]*\"|\\S+");

  /** A shell command that writes an input file. */
  private static final Pattern INPUT_FILE = Pattern.compile("(?ms)^echo [^\n]*|^cat > .*?^END$");

  /** The demo counts too, because it starts Kafka. */
  private static final Pattern NEEDS_A_SERVER =
      Pattern.compile("--bootstrap-servers|rest\\.properties|firn demo|demo[./]events");

  private static final String TUTORIAL = "tutorials/getting-started.md";
  private static final String UPSERTS = "how-to/upserts.md";

  /** By page, a table that it leaves, and the ids in that. */
  private static final Map<String, Map<String, List<Long>>> RESULTS =
      Map.of(
          "how-to/manage-tables.md",
          Map.of("web/events", List.of(1L, 2L)),
          "concepts/exactly-once.md",
          Map.of("web/events", List.of(1L, 2L, 3L, 4L, 5L)),
          "how-to/import-files.md",
          Map.of("shop/sales", List.of(7L)),
          UPSERTS,
          Map.of("shop/orders", List.of(1L, 2L, 3L)),
          "how-to/update-delete-merge.md",
          Map.of("shop/orders", List.of(2L, 4L, 6L, 7L)));

  /** Stands for the reader's working directory, and for the root of the file system. */
  @TempDir Path home;

  private Path lake;

  @BeforeEach
  void createTheWarehouse() throws IOException {
    lake = Files.createDirectory(home.resolve("lake"));
  }

  private static List<String> pages() throws IOException {
    try (Stream<Path> files = Files.walk(DOCS)) {
      return files
          .map(file -> DOCS.relativize(file).toString())
          .filter(page -> page.endsWith(".md"))
          .sorted()
          .toList();
    }
  }

  static Stream<String> pagesForUsers() throws IOException {
    return pages().stream().filter(page -> Path.of(page).getParent() != null);
  }

  static Stream<String> pagesWithSql() throws IOException {
    return pages().stream().filter(page -> !blocks(page, "sql").isEmpty());
  }

  static Stream<String> pagesThatOpenWithCommands() throws IOException {
    return pages().stream()
        .filter(page -> text(page).indexOf("```") == text(page).indexOf("```sh\n"))
        .filter(
            page ->
                blocks(page, "sh").stream()
                    .limit(1)
                    .anyMatch(
                        first ->
                            COMMAND.matcher(first).find()
                                && !NEEDS_A_SERVER.matcher(first).find()));
  }

  static Stream<String> commands() throws IOException {
    return pages().stream()
        .flatMap(page -> blocks(page, "sh").stream())
        .flatMap(block -> commandsIn(block).stream());
  }

  private static String text(String page) {
    return contentOf(DOCS.resolve(page).toFile(), UTF_8);
  }

  private static List<String> blocks(String page, String language) {
    return Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
        .matcher(text(page))
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  private static List<String> commandsIn(String block) {
    return COMMAND.matcher(block.replace("\\\n", "")).results().map(it -> it.group(1)).toList();
  }

  private static String[] words(String command) {
    return WORD.matcher(command)
        .results()
        .map(word -> word.group().replaceAll("^(['\"])(.*)\\1$", "$2"))
        .toArray(String[]::new);
  }

  /** Without a language, a block would escape the other tests. */
  @ParameterizedTest
  @MethodSource("pagesForUsers")
  void theFirstExampleNamesItsLanguage(String page) {
    assertThat(text(page).lines().filter(line -> line.startsWith("```")).limit(1))
        .doesNotContain("```");
  }

  @ParameterizedTest
  @MethodSource("commands")
  void theCommandParses(String command) {
    String[] words = words(command);
    CommandLine parser = Flags.parser(new Firn(StatusLine.none(), BinaryOutput.NONE));

    assertThat(parser.parseArgs(words).subcommand().commandSpec().name()).isEqualTo(words[0]);
  }

  @ParameterizedTest
  @CsvSource({"ingest, reference/ingest-flags.md", "maintain, how-to/maintain-tables.md"})
  void theTableOfFlagsIsThatOfTheCommand(String command, String page) {
    Stream<String> documented =
        Pattern.compile("(?m)^\\| `(--[a-z-]+)[^|]*\\|[^|]*\\|.*\\|$")
            .matcher(text(page))
            .results()
            .map(row -> row.group(1));
    assertThat(Stream.concat(documented, Stream.of("--help", "--verbose", "--json")))
        .containsExactlyInAnyOrderElementsOf(
            new CommandLine(new Firn(StatusLine.none(), BinaryOutput.NONE))
                .getSubcommands().get(command).getCommandSpec().options().stream()
                    .map(option -> option.longestName())
                    .toList());
  }

  private String example(String name) throws IOException {
    String script = Files.readString(DOCS.resolveSibling("examples/sql").resolve(name));
    Run run =
        firn(
            "sql",
            "-f",
            Files.writeString(lake.resolve(name), script.replace("'lake'", "'" + lake + "'")));
    assertThat(run.exitCode()).as(run.err()).isZero();
    return run.out().replaceAll(" +", " ");
  }

  @Test
  void onlyAuditedRowsArePublished() throws IOException {
    assertThat(example("write-audit-publish.sql"))
        .containsSubsequence("| visible |", "| 1 |", "| 3 | -500 |", "| published |", "| 3 |");
    assertThat(ApacheIceberg.ids(lake.resolve("shop/payments")))
        .containsExactlyInAnyOrder(1L, 2L, 4L);
  }

  @Test
  void aBadWriteIsUndone() throws IOException {
    assertThat(example("undo.sql")).containsSubsequence("| overwrite |", "| tea | 0 | 450 |");
    assertThat(ApacheIceberg.rows(lake.resolve("shop/prices")))
        .containsExactlyInAnyOrder(List.of("tea", 450), List.of("coffee", 900));
  }

  @ParameterizedTest
  @MethodSource("pagesWithSql")
  @Tag("slow")
  void theSqlRuns(String page) throws IOException {
    OrcFiles.write(
        Files.createDirectories(home.resolve("hive/sales/country=NO")).resolve("part-0.orc"),
        "struct<id:bigint,total:int>",
        List.of(7L, 70));

    runAtThePrompt(String.join("", blocks(page, "sql")));

    RESULTS
        .getOrDefault(page, Map.of())
        .forEach(
            (table, ids) ->
                assertThat(ApacheIceberg.ids(lake.resolve(table)))
                    .containsExactlyInAnyOrderElementsOf(ids));
  }

  @ParameterizedTest
  @MethodSource("pagesThatOpenWithCommands")
  @Tag("slow")
  void theFirstCommandsRun(String page) throws Exception {
    String commands = blocks(page, "sh").get(0);
    if (commands.contains("lake/clicks")) {
      runInTheShell(blocks(TUTORIAL, "sh").get(1));
    }
    if (commands.contains("/lake/shop/orders")) {
      runAtThePrompt(blocks(UPSERTS, "sql").get(0));
    }

    runInTheShell(commands);
  }

  /** The prompt starts in batch mode, unlike a script. */
  private void runAtThePrompt(String sql) throws IOException {
    String script = "SET 'execution.runtime-mode' = 'batch';\n" + underHome(sql);
    Run run = firn("sql", "-f", Files.writeString(home.resolve("page.sql"), script));
    assertThat(run.exitCode()).as(run.err()).isZero();
  }

  /** Only the input files are left to a real shell, because a JVM for each command is slow. */
  private void runInTheShell(String block) throws Exception {
    String script = underHome(block);
    for (MatchResult input : INPUT_FILE.matcher(script).results().toList()) {
      assertThat(new ProcessBuilder("sh", "-c", input.group()).start().waitFor()).isZero();
    }
    for (String command : commandsIn(script)) {
      Run run = firn((Object[]) words(command));
      assertThat(run.exitCode()).as("firn %s: %s", command, run.err()).isZero();
    }
  }

  private String underHome(String example) {
    return example.replaceAll(
        "/(?=(?:lake|hive)\\b)|(?<= )(?=lake/|\\w+\\.(?:jsonl|properties)\\b)",
        Matcher.quoteReplacement(home + "/"));
  }
}
