package dev.firn.internal.ingest.feed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.json.Json;
import dev.firn.testing.fuzz.ByteMutator;
import dev.firn.testing.fuzz.Fuzzer;
import dev.firn.testing.fuzz.JsonMutator;
import dev.firn.testing.fuzz.Mutator;
import dev.firn.testing.fuzz.TextMutator;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damaged files of JSON records, in each layout and encoding that the ingest job accepts. */
class FileFeedFuzzTest {
  private static final int MAX_LINES = 2_000;
  private static final List<JsonNode> RECORDS =
      IntStream.range(0, 6)
          .mapToObj(id -> "{'id':" + id + ",'l':[{'x':1},{'x':[]}],'s':'é}{\\',:[','o':{'y':-2.5}}")
          .map(text -> Json.parse(text.replace('\'', '"')))
          .toList();
  private static final String LINES = join(JsonNode::toString, "\n") + "\n";

  /** What one run has read, and the position after each record. */
  private record Run(
      Log log, List<Message> messages, List<Position> positions, boolean isUnfinished) {
    List<String> texts() {
      return messages.stream().map(message -> new String(message.value(), ISO_8859_1)).toList();
    }
  }

  private Path file;
  private FileFeed feed;
  private String title;

  @BeforeEach
  void locate(@TempDir Path directory, TestInfo test) {
    file = directory.resolve("records");
    feed = new FileFeed(file.toString(), Map.of(), null);
    title = "FileFeed, " + test.getDisplayName();
  }

  static Stream<Named<String>> layouts() {
    Function<JsonNode, String> pretty =
        record -> record.toPrettyString().replace("[ {", "[\n    {").replace("}, {", "},\n    {");
    return Stream.of(
        named("JSON Lines", LINES),
        named("JSON Lines from Windows", "\uFEFF" + join(JsonNode::toString, "\r\n\r\n")),
        named("indented objects", join(pretty, "\n") + "\n"),
        named("objects without indentation", join(pretty, "\n").replaceAll("\n +", "\n")),
        named("an array on one line", "[" + join(JsonNode::toString, ",") + "]"),
        named("an indented array", "\uFEFF[\n" + join(pretty, ",\n") + "\n]\n"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("layouts")
  void noTextIsLostOrRepeated(String text) throws IOException {
    fuzzer(text.getBytes(UTF_8), FileFeedFuzzTest::mutateText)
        .decoder(this::checkAgainstText)
        .decoder(this::checkResuming)
        .run(100);
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void otherEncodings(String charset) throws IOException {
    fuzzer(("\uFEFF" + LINES).getBytes(Charset.forName(charset)), ByteMutator::mutate).run(50);
  }

  /** The file has two members, as {@code cat a.gz b.gz} and bgzip make it. */
  @ParameterizedTest(name = "gzip of {0}")
  @MethodSource("layouts")
  void gzipNeverYieldsOtherRecords(String text) throws IOException {
    int half = text.indexOf("{", text.indexOf("-2.5", text.length() / 2));
    byte[] first = gzip(text.substring(0, half));

    fuzzer(
            concat(first, gzip(text.substring(half))),
            (valid, random) -> {
              // No checksum covers the magic number, or the loss of a whole member.
              byte[] damaged;
              do {
                damaged = ByteMutator.mutate(valid, random);
              } while (Arrays.mismatch(valid, damaged) < 2 || Arrays.equals(damaged, first));
              return damaged;
            })
        .checksummed()
        .run(60);
  }

  @Test
  void onlyZerosMayFollowTheLastMemberOfGzip() throws IOException {
    byte[] member = gzip(LINES);
    assertThat(ingest(concat(gzip(""), member, gzip(""), new byte[512]))).isEqualTo(RECORDS);

    for (byte[] rest :
        List.of(
            Arrays.copyOf(member, 5),
            Arrays.copyOfRange(member, 1, member.length),
            concat(new byte[512], member),
            LINES.getBytes(UTF_8))) {
      assertThatThrownBy(() -> ingest(concat(member, rest)))
          .hasMessageStartingWith("Cannot read " + file);
    }
  }

  @Test
  void membersOfGzipMayBeLargerThanTheReadBuffer() throws IOException {
    byte[] noise = new byte[1_200_000];
    new Random(1).nextBytes(noise);
    String line = "{\"s\": \"" + Base64.getEncoder().encodeToString(noise) + "\"}";
    byte[] member = gzip(line + "\n");

    assertThat(read(concat(member, member)).texts()).containsExactly(line, line);
  }

  @Test
  void rowsOfAQuarantine() throws IOException {
    feed = new FileFeed(file.toString(), Map.of(), "db.t");
    String row =
        """
        {"target_table": "db.t", "kafka_topic": "clicks", "kafka_partition": 3, "kafka_offset": 17,\
         "kafka_timestamp": "2026-03-01T10:00:00.000000+00:00", "kafka_key": "6b", "raw": "7b7d",\
         "kafka_headers": [{"key": "trace", "value": "01ff"}]}""";

    new Fuzzer<>(title, row.getBytes(UTF_8), JsonMutator::mutate)
        .decoder(bytes -> read((new String(bytes, ISO_8859_1) + "\n").getBytes(ISO_8859_1)).texts())
        .errorsName(file.toString())
        .run(200);
  }

  private Fuzzer<byte[]> fuzzer(byte[] valid, Mutator<byte[]> mutator) throws IOException {
    assertThat(ingest(valid)).isEqualTo(RECORDS);
    return new Fuzzer<>(title, valid, mutator).decoder(this::ingest).errorsName(file.toString());
  }

  /** Like a job without a quarantine, it refuses a record that is not valid JSON. */
  private List<JsonNode> ingest(byte[] bytes) throws IOException {
    List<JsonNode> records = new ArrayList<>();
    for (Message message : read(bytes).messages()) {
      String text = withoutMark(message.value());
      try {
        if (!text.isBlank()) {
          records.add(Json.parse(text));
        }
      } catch (FirnException e) {
        throw Refusal.of(message, e.getMessage());
      }
    }
    return records;
  }

  /** Every line is in exactly one record. Jackson judges an array that is still valid. */
  private List<String> checkAgainstText(byte[] bytes) throws IOException {
    JsonNode whole = parseOrNull(bytes);
    if (whole != null && whole.isArray() && whole.path(0).isObject()) {
      assertThat(assertDoesNotThrow(() -> ingest(bytes))).containsExactlyElementsOf(whole);
    }
    Run run = read(bytes);
    if (run.log().equals(Log.ofLines(feed.location()))) {
      String text = withoutBlanks(new String(bytes, ISO_8859_1));
      String taken = withoutBlanks(String.join("", run.texts()));
      assertThat(run.isUnfinished() ? text.substring(0, taken.length()) : text).isEqualTo(taken);
    }
    return run.texts();
  }

  /** A run that resumes in the middle reads what one run reads from there. */
  private List<String> checkResuming(byte[] bytes) throws IOException {
    Run whole = read(bytes);
    List<String> texts = whole.texts();
    if (!texts.isEmpty()) {
      int last = Math.floorMod(Arrays.hashCode(bytes), texts.size());
      Run rest = assertDoesNotThrow(() -> read(Map.of(whole.log(), whole.positions().get(last))));
      assertThat(rest.texts()).isEqualTo(texts.subList(last + 1, texts.size()));
    }
    return texts;
  }

  private Run read(byte[] bytes) throws IOException {
    Files.write(file, bytes);
    return read(Map.of());
  }

  private Run read(Map<Log, Position> recorded) throws IOException {
    List<Message> messages = new ArrayList<>();
    List<Position> positions = new ArrayList<>();
    try (FileRecords records = feed.openAt(recorded)) {
      for (Message next = feed.next(records); next != null; next = feed.next(records)) {
        messages.add(next);
        positions.add(records.position());
      }
      return new Run(records.log(), messages, positions, records.isUnfinished());
    }
  }

  /** Up to three faults, since the search for a broken record's end looks at its neighbours. */
  private static byte[] mutateText(byte[] valid, Random random) {
    byte[] damaged = valid;
    for (int more = random.nextInt(3); more > 0; more--) {
      damaged = ByteMutator.mutate(damaged, random);
    }
    if (random.nextBoolean()) {
      return ByteMutator.mutate(damaged, random);
    }
    String text = TextMutator.mutate(new String(damaged, UTF_8), random);
    // Each broken record takes a parser and an exception, and the cap on memory counts garbage too.
    List<String> lines = new ArrayList<>(List.of(text.split("\n", -1)));
    if (lines.size() > MAX_LINES) {
      lines.subList(MAX_LINES / 2, lines.size() - MAX_LINES / 2).clear();
    }
    return String.join("\n", lines).getBytes(UTF_8);
  }

  private static JsonNode parseOrNull(byte[] bytes) {
    try {
      return Json.parse(withoutMark(bytes));
    } catch (FirnException e) {
      return null;
    }
  }

  private static String withoutMark(byte[] bytes) {
    String text = new String(bytes, UTF_8);
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  private static String withoutBlanks(String text) {
    return text.replaceAll("[ \t\r\n]+", "");
  }

  private static String join(Function<JsonNode, String> form, String between) {
    return RECORDS.stream().map(form).collect(joining(between));
  }

  private static byte[] concat(byte[]... parts) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Stream.of(parts).forEach(bytes::writeBytes);
    return bytes.toByteArray();
  }

  private static byte[] gzip(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }
}
