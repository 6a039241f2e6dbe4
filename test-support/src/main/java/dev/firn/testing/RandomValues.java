package dev.firn.testing;

import dev.firn.internal.table.partition.PartitionField;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Seeded values that favour the extremes of each type, and repeat enough to fill dictionaries. */
public final class RandomValues {
  private static final String TOP = Character.toString(Character.MAX_CODE_POINT);
  private static final List<String> STRINGS =
      List.of(
          "",
          " ",
          "a",
          "null",
          "..",
          "a/b",
          "%20",
          "a\0b",
          "*?[x]:#",
          "line\nbreak",
          "é",
          "e\u0301",
          "日本語",
          "😀",
          "\uFFFD",
          "\uFFFF",
          "\uD7FF".repeat(20),
          TOP,
          TOP.repeat(70),
          "a".repeat(15) + TOP + "b",
          "a".repeat(15) + "😀😀",
          "x".repeat(300));

  private final Random random;
  private final Map<Field, List<Object>> earlier = new HashMap<>();

  public RandomValues(Random random) {
    this.random = random;
  }

  /** Rows that the spec can partition, which rules out the very ends of a few types. */
  public List<List<@Nullable Object>> rows(Schema schema, PartitionSpec spec, int count) {
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (int tries = 0; rows.size() < count && tries < 20 * count; tries++) {
      List<@Nullable Object> row = struct(schema.struct());
      if (spec.fields().stream()
          .allMatch(
              field -> canPartition(field, schema.column(field.sourceId()).orElseThrow(), row))) {
        rows.add(row);
      }
    }
    return rows;
  }

  /** The value of a column, which may lie within structs. */
  public static @Nullable Object get(List<?> row, Column column) {
    Object value = row;
    for (int position : column.positions()) {
      value = value == null ? null : ((List<?>) value).get(position);
    }
    return value;
  }

  public Object primitive(PrimitiveType type) {
    return switch (type.kind()) {
      case BOOLEAN -> random.nextBoolean();
      case INT ->
          pick(
              Integer.MIN_VALUE,
              Integer.MIN_VALUE + 1,
              Integer.MAX_VALUE,
              -1,
              0,
              random.nextInt(),
              random.nextInt(-20, 20));
      case LONG ->
          pick(
              Long.MIN_VALUE, Long.MAX_VALUE, -1L, 0L, random.nextLong(), random.nextLong(-20, 20));
      case FLOAT ->
          pick(
              Float.NaN,
              Float.NEGATIVE_INFINITY,
              Float.POSITIVE_INFINITY,
              -0.0f,
              0.0f,
              Float.MIN_VALUE,
              -Float.MAX_VALUE,
              random.nextFloat() - 0.5f);
      case DOUBLE ->
          pick(
              Double.NaN,
              Double.NEGATIVE_INFINITY,
              Double.POSITIVE_INFINITY,
              -0.0,
              0.0,
              Double.MIN_VALUE,
              -Double.MAX_VALUE,
              random.nextGaussian());
      case DECIMAL -> decimal(type);
      case DATE ->
          pick(
              Integer.MIN_VALUE,
              Integer.MAX_VALUE,
              -719_162,
              -141_428,
              -1,
              0,
              2_932_896,
              random.nextInt(-40_000, 40_000));
      case TIME -> pick(0L, 1L, Micros.PER_DAY - 1, random.nextLong(Micros.PER_DAY));
      case TIMESTAMP, TIMESTAMPTZ -> timestamp();
      case STRING ->
          pick(
              STRINGS.get(random.nextInt(STRINGS.size())),
              "k" + random.nextInt(100),
              Long.toString(random.nextLong(), 36).repeat(2));
      case BINARY -> bytes(pick(0, 1, 3, 16, 17, 80));
      default -> bytes(type.byteLength());
    };
  }

  private static boolean canPartition(PartitionField field, Column column, List<?> row) {
    try {
      field.transform().apply((PrimitiveType) column.type(), get(row, column));
      return true;
    } catch (ArithmeticException e) {
      return false;
    }
  }

  private List<@Nullable Object> struct(Type type) {
    List<@Nullable Object> values = new ArrayList<>();
    type.fields().forEach(field -> values.add(value(field)));
    return values;
  }

  private @Nullable Object value(Field field) {
    // Some columns are mostly null, so that whole pages and files are.
    if (!field.required() && random.nextInt(10) < (field.id() % 5 == 0 ? 9 : 2)) {
      return null;
    }
    Type type = field.type();
    int size = pick(0, 1, 2, 4);
    return switch (type.kind()) {
      case STRUCT -> struct(type);
      case LIST -> Stream.generate(() -> value(type.fields().get(0))).limit(size).toList();
      case MAP -> {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        IntStream.range(0, size)
            .forEach(i -> map.put(value(type.fields().get(0)), value(type.fields().get(1))));
        yield map;
      }
      default -> {
        List<Object> seen = earlier.computeIfAbsent(field, unused -> new ArrayList<>());
        if (seen.isEmpty() || random.nextInt(field.id() % 2 == 0 ? 2 : 12) == 0) {
          seen.add(primitive((PrimitiveType) type));
        }
        yield seen.get(Math.max(0, seen.size() - 1 - random.nextInt(3)));
      }
    };
  }

  /** Never 0.999999 s into a second before 1970, which Apache Iceberg can put one unit too low. */
  private long timestamp() {
    long micros =
        pick(
            Long.MIN_VALUE,
            Long.MAX_VALUE,
            -62_135_596_800_000_000L,
            253_402_300_799_999_999L,
            -2L,
            0L,
            -Micros.PER_DAY,
            Micros.PER_HOUR - 1,
            1_711_846_800_000_000L + random.nextLong(-Micros.PER_DAY, Micros.PER_DAY),
            random.nextLong(-4_000_000_000_000_000L, 4_000_000_000_000_000L));
    return micros < 0 && Math.floorMod(micros, Micros.PER_SECOND) == Micros.PER_SECOND - 1
        ? micros - 1
        : micros;
  }

  private BigDecimal decimal(PrimitiveType type) {
    BigInteger limit = BigInteger.TEN.pow(type.precision());
    BigInteger magnitude =
        pick(
                limit.subtract(BigInteger.ONE),
                BigInteger.ZERO,
                BigInteger.ONE,
                BigInteger.valueOf(128),
                new BigInteger(128, random))
            .mod(limit);
    return new BigDecimal(random.nextBoolean() ? magnitude : magnitude.negate(), type.scale());
  }

  private Bytes bytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    if (random.nextBoolean()) {
      Arrays.fill(bytes, pick((byte) 0, (byte) 0xff, (byte) 0x80, (byte) 0x7f));
    }
    return Bytes.wrap(bytes);
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
