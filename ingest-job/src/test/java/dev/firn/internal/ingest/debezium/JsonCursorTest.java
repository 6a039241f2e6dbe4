package dev.firn.internal.ingest.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.firn.FirnException;
import dev.firn.internal.data.vector.Utf8;
import dev.firn.internal.ingest.json.RandomJson;
import dev.firn.testing.fuzz.CappedThread;
import dev.firn.testing.fuzz.SeedRange;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Jackson judges what the cursor reads of random documents, whole and damaged. */
class JsonCursorTest {
  private static final int[] CHARACTERS =
      "ab \"\\/\b\f\n\r\t\0{}[],:#!\u007fé€\uffff😀".codePoints().toArray();
  private static final byte[] DAMAGE = "\"\\{}[],: \0-+.eEu09dtn".getBytes(UTF_8);

  /** It allows what the cursor does not check, none of which changes a value. */
  private static final ObjectMapper JACKSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .enable(JsonReadFeature.ALLOW_LEADING_ZEROS_FOR_NUMBERS)
          .build();

  @AutoClose private final CappedThread capped = new CappedThread();

  @Test
  void itReadsAndSkipsWhatJacksonWrites() {
    SeedRange.withDefault(3_000)
        .forEach(
            seed -> {
              byte[] document = document(new Random(seed));
              JsonCursor in = new JsonCursor();
              in.seek(document, 0);

              in.skip(ConnectType.ANY);

              assertThat(in.at()).isEqualTo(document.length);
              assertThat(byCursor(document)).isNotNull().isEqualTo(byJackson(document));
            });
  }

  @Test
  void aDamagedDocumentIsRefusedOrReadAsJacksonReadsIt() {
    SeedRange.withDefault(15_000)
        .forEach(
            seed -> {
              Random random = new Random(seed);
              byte[] document = document(random);
              // The first byte stays, since only objects are ever given to the cursor.
              int at = 1 + random.nextInt(document.length - 1);
              switch (random.nextInt(8)) {
                case 0 -> document = Arrays.copyOf(document, at);
                case 1 -> document[at] = (byte) random.nextInt();
                default -> document[at] = DAMAGE[random.nextInt(DAMAGE.length)];
              }

              assertThat(byCursor(document))
                  .as("%s", new String(document, UTF_8))
                  .isEqualTo(byJackson(document));
            });
  }

  /** Whatever the damage, it ends where a walk over each byte says that its brackets balance. */
  @Test
  void aDamagedDocumentIsSkippedByItsBracketsAndQuotes() {
    SeedRange.withDefault(3_000)
        .forEach(
            seed -> {
              RandomJson json = new RandomJson(seed * 7_919L);
              byte[] document = json.damage(json.record().strip().getBytes(UTF_8));
              document[0] = '{';
              assertThat(capped.call(() -> endByCursor(document)))
                  .isEqualTo(endByEachByte(document));
            });
  }

  private static int endByCursor(byte[] document) {
    JsonCursor in = new JsonCursor();
    in.seek(document, 0);
    try {
      in.skip();
      return in.at();
    } catch (IndexOutOfBoundsException e) {
      return -1;
    }
  }

  private static int endByEachByte(byte[] document) {
    boolean isInString = false;
    for (int at = 0, depth = 0; at < document.length; ) {
      byte next = document[at++];
      if (next == '"') {
        isInString = !isInString;
      } else if (isInString) {
        at += next == '\\' ? 1 : 0;
      } else if (next == '{' || next == '[') {
        depth++;
      } else if ((next == '}' || next == ']') && --depth == 0) {
        return at;
      }
    }
    return -1;
  }

  private static byte[] document(Random random) throws IOException {
    ObjectWriter writer =
        random.nextInt(4) == 0 ? JACKSON.writerWithDefaultPrettyPrinter() : JACKSON.writer();
    return (random.nextBoolean() ? writer.with(JsonWriteFeature.ESCAPE_NON_ASCII) : writer)
        .writeValueAsString(object(random, 3))
        .getBytes(UTF_8);
  }

  private static Map<String, Object> object(Random random, int levels) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int left = random.nextInt(5); left > 0; left--) {
      object.put(text(random), value(random, levels));
    }
    return object;
  }

  private static Object value(Random random, int levels) {
    return switch (random.nextInt(levels > 0 ? 9 : 7)) {
      case 0 -> random.nextBoolean() ? null : random.nextBoolean();
      case 1 -> random.nextLong() >> random.nextInt(Long.SIZE);
      case 2 ->
          BigInteger.ONE
              .shiftLeft(63)
              .add(BigInteger.valueOf(random.nextInt(3) - 1))
              .multiply(BigInteger.valueOf(random.nextInt(3) - 1));
      case 3 -> random.nextGaussian() * Math.pow(10, random.nextInt(-320, 300));
      case 4, 5, 6 -> text(random);
      case 7 -> object(random, levels - 1);
      default -> new ArrayList<>(object(random, levels - 1).values());
    };
  }

  private static String text(Random random) {
    StringBuilder text = new StringBuilder();
    for (int left = random.nextInt(20); left > 0; left--) {
      text.appendCodePoint(
          random.nextInt(3) > 0 ? 'x' : CHARACTERS[random.nextInt(CHARACTERS.length)]);
    }
    return text.toString();
  }

  /** Null if it is refused. */
  private Object byCursor(byte[] document) {
    return capped.call(() -> readOrRefuse(document));
  }

  private static Object readOrRefuse(byte[] document) {
    JsonCursor in = new JsonCursor();
    in.seek(document, 0);
    try {
      Object value = read(in);
      in.expectEnd();
      return value;
    } catch (FirnException | IndexOutOfBoundsException e) {
      return null;
    }
  }

  private static Object read(JsonCursor in) {
    if (in.isNull(ConnectType.ANY)) {
      return null;
    }
    if (in.peek() == '{') {
      Map<String, Object> object = new LinkedHashMap<>();
      for (boolean more = in.nextName(true); more; more = in.nextName(false)) {
        object.put(in.foundText(), read(in));
      }
      return object;
    }
    if (in.peek() == '[') {
      List<Object> items = new ArrayList<>();
      for (boolean more = in.hasItem(true, '[', ']'); more; more = in.hasItem(false, '[', ']')) {
        items.add(read(in));
      }
      return items;
    }
    return switch (in.peek()) {
      case '"' -> in.string();
      case 't', 'f' -> in.bool();
      default -> readNumber(in);
    };
  }

  private static Object readNumber(JsonCursor in) {
    int start = in.at();
    in.skip(ConnectType.ANY);
    String spelled = new String(in.input(), start, in.at() - start, UTF_8);
    in.seek(start);
    if (spelled.matches("-?\\d+") && new BigInteger(spelled).bitLength() < Long.SIZE) {
      return in.whole();
    }
    return in.real(ConnectType.ANY);
  }

  /** Null if it is refused, or has text that UTF-8 cannot express. */
  private static Object byJackson(byte[] document) {
    try {
      return Utf8.isValid(document) ? plain(JACKSON.readTree(new String(document, UTF_8))) : null;
    } catch (IOException e) {
      return null;
    }
  }

  private static Object plain(JsonNode node) throws IOException {
    if (node.isObject()) {
      Map<String, Object> object = new LinkedHashMap<>();
      for (Map.Entry<String, JsonNode> field : node.properties()) {
        object.put(encodable(field.getKey()), plain(field.getValue()));
      }
      return object;
    }
    if (node.isArray()) {
      List<Object> items = new ArrayList<>();
      for (JsonNode item : node) {
        items.add(plain(item));
      }
      return items;
    }
    if (node.isIntegralNumber() && node.canConvertToLong()) {
      return node.longValue();
    }
    return switch (node.getNodeType()) {
      case STRING -> encodable(node.textValue());
      case BOOLEAN -> node.booleanValue();
      case NUMBER -> node.doubleValue();
      default -> null;
    };
  }

  private static String encodable(String text) throws IOException {
    if (!UTF_8.newEncoder().canEncode(text)) {
      throw new IOException("Half a surrogate pair");
    }
    return text;
  }
}
