package dev.firn.internal.ingest.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.FirnException;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.infer.Hints;
import dev.firn.internal.ingest.infer.Limits;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.sink.input.RowSize;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.testing.fuzz.CappedThread;
import dev.firn.testing.fuzz.SeedRange;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rows that Jackson's parser gives, and its refusals, judge those that are copied directly. */
class DirectRowsTest {
  private static final int MAX_ROW_BYTES = 400;
  private static final Hints HINTS =
      new Hints(Map.of("raw", PrimitiveType.STRING), Set.of(), Set.of());

  /** One batch, to which records are appended one by one. */
  private static final class Rows {
    final StructVector vectors = new StructVector(RandomJson.COLUMNS.fields());
    final RowSize size = new RowSize(MAX_ROW_BYTES);
    final JsonColumn row =
        JsonColumn.ofRow(CheckedColumn.root(RandomJson.COLUMNS, vectors, size), HINTS, null);

    /** The row's values and its size, or the message with which it is refused. */
    Object outcome(JsonFormat.RowAppender appender, byte[] text) throws IOException {
      int before = vectors.size();
      try {
        appender.append(text);
        return List.of(BoxedValues.get(vectors, RandomJson.COLUMNS, before), size.endRow());
      } catch (FirnException | DateTimeException e) {
        vectors.truncate(before);
        size.endRow();
        return e.getMessage();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 20})
  void wholeAndDamagedRecordsHaveTheParsersOutcome(int depth) {
    JsonFormat format = format(depth);
    Rows expected = new Rows();
    Rows actual = new Rows();
    JsonFormat.RowAppender parsed = format.parsedRows(expected.row);
    JsonFormat.RowAppender both = format.appender(actual.row);
    SeedRange seeds = SeedRange.withDefault(depth < 3 ? 1_000 : 4_000);
    try (CappedThread capped = new CappedThread()) {
      seeds.forEach(
          seed -> {
            RandomJson json = new RandomJson(seed * 7_919L + depth);
            byte[] whole = json.record().getBytes(UTF_8);
            for (byte[] text : List.of(whole, json.damage(whole))) {
              assertThat(capped.call(() -> actual.outcome(both, text)))
                  .as(() -> new String(text, UTF_8))
                  .isEqualTo(expected.outcome(parsed, text));
            }
          });
    }
    assertThat(actual.vectors.isConsistent()).isTrue();
    if (seeds.coversEveryOutcome()) {
      assertThat(actual.vectors.size()).isPositive();
    }
  }

  /** A fault of the direct copy would otherwise show only as a slower job. */
  @Test
  void noGoodRecordIsLeftToTheParser() {
    JsonFormat format = format(20);
    Rows judged = new Rows();
    JsonFormat.RowAppender parsed = format.parsedRows(judged.row);
    Rows copied = new Rows();
    DirectRows direct = format.directRows(copied.row);
    SeedRange seeds = SeedRange.withDefault(4_000);
    seeds.forEach(
        seed -> {
          String record = new RandomJson(seed * 7_919L).record();
          byte[] text = record.getBytes(UTF_8);
          if (judged.outcome(parsed, text) instanceof List) {
            assertThat(direct.append(text)).as(record).isTrue();
            copied.size.endRow();
          }
        });
    if (seeds.coversEveryOutcome()) {
      assertThat(copied.vectors.size()).isGreaterThan(seeds.count() / 3);
    }
  }

  @Test
  void aRecordThatIsLeftKeepsTheColumnsThatWereSetBeforeIt() {
    Rows rows = new Rows();
    rows.row.children[8].column.appendString("key");

    byte[] text = "{\"point\":{\"tags\":[\"a\"]},\"raw\":\"b\"}".getBytes(UTF_8);
    assertThat(format(20).directRows(rows.row).append(text)).isFalse();

    assertThat(rows.vectors.child(8).size()).isOne();
    assertThat(rows.vectors.child(12).dataBytes()).isZero();
    assertThat(rows.size.bytes()).isEqualTo("key".length());
  }

  @Test
  void keysAreStillKnownAfterSoManyOthersThatAllWereForgotten() {
    List<String> resolved = new ArrayList<>();
    JsonKeys<String> keys =
        new JsonKeys<>(
            1,
            name -> {
              resolved.add(name);
              return name;
            });
    JsonReader in = new JsonReader();
    for (int i = 0; i < 5_000; i++) {
      in.seek(("{\"id\":1,\"key" + i + "\":2}").getBytes(UTF_8), 0);
      JsonKeys.Key<String> first = keys.first(in);
      in.skip();
      JsonKeys.Key<String> second = keys.next(in, first);
      in.skip();
      assertThat(List.of(first.meaning(), second.meaning())).containsExactly("id", "key" + i);
      assertThat(keys.next(in, second).isEnd()).isTrue();
    }
    assertThat(resolved).filteredOn("id"::equals).hasSizeBetween(2, 10);
  }

  private static JsonFormat format(int depth) {
    return new JsonFormat(
        new Limits(100, depth, 1 << 20), HINTS, new Times(null, ZoneId.of("Europe/Paris"), false));
  }
}
