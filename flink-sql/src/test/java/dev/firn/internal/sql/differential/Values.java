package dev.firn.internal.sql.differential;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.types.Row;

/** Random values, most of them at an edge, in the classes that Flink's API takes. */
final class Values {
  /** The session's. It is not UTC, so that a mix-up of the two shows. */
  static final ZoneOffset ZONE = ZoneOffset.ofHoursMinutes(5, 45);

  private static final List<String> TEXTS =
      List.of(
          "",
          " ",
          "a",
          "a ",
          "A",
          "ab",
          "abc",
          "abcd",
          "b",
          "it's",
          "50%",
          "a_c",
          "a\\b",
          "a/b=c",
          "null",
          "é",
          "日本語",
          "\uFFFD",
          "😀",
          "a😀b",
          "0123456789abcdef",
          "0123456789abcdefg",
          "0123456789abcdefh",
          "0123456789abcde😀x");
  private static final List<String> BYTES =
      List.of("", "00", "0000", "01", "7f", "80", "ff", "ff00", "ff".repeat(17), "61".repeat(17));
  private static final List<Double> DOUBLES =
      List.of(
          0.0,
          -0.0,
          0.1,
          1.0,
          -1.0,
          1.5,
          16777217.0,
          1e-45,
          3.4028234e38,
          Double.MIN_VALUE,
          Double.MAX_VALUE,
          Double.POSITIVE_INFINITY,
          Double.NEGATIVE_INFINITY,
          Double.NaN);
  private static final List<String> DAYS =
      List.of(
          "1969-12-31",
          "1970-01-01",
          "1900-03-01",
          "2024-02-29",
          "2025-12-31",
          "2026-01-01",
          "0001-01-02",
          "1582-10-04",
          "9999-12-30");
  private static final int DAYS_THAT_FIT_NANOS = 6;
  private static final List<String> TIMES =
      List.of(
          "00:00",
          "00:00:00.000000001",
          "00:00:00.000001",
          "00:00:00.001",
          "05:44:59.999999999",
          "05:45",
          "10:00",
          "10:00:00.25",
          "10:00:00.75",
          "23:59:59.999999999");

  private Values() {}

  static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  static Object nullable(Random random, SqlType type) {
    return !type.required() && random.nextInt(5) == 0 ? null : of(random, type);
  }

  static Object of(Random random, SqlType type) {
    return switch (type.kind()) {
      case BOOLEAN -> random.nextBoolean();
      case TINYINT -> (byte) integer(random, Byte.MAX_VALUE);
      case SMALLINT -> (short) integer(random, Short.MAX_VALUE);
      case INT -> (int) integer(random, Integer.MAX_VALUE);
      case BIGINT -> integer(random, Long.MAX_VALUE);
      case FLOAT -> pick(random, DOUBLES).floatValue();
      case DOUBLE -> pick(random, DOUBLES);
      case DECIMAL -> decimal(random, type);
      case DATE -> LocalDate.parse(pick(random, DAYS));
      case TIME -> time(random, type.size());
      case TIMESTAMP -> timestamp(random, type.size());
      case TIMESTAMP_LTZ -> timestamp(random, type.size()).toInstant(ZONE);
      case STRING, VARCHAR, CHAR -> pick(random, TEXTS);
      case BYTES -> HexFormat.of().parseHex(pick(random, BYTES));
      case BINARY -> Arrays.copyOf(HexFormat.of().parseHex(pick(random, BYTES)), type.size());
      case ROW -> Row.of(type.children().stream().map(field -> nullable(random, field)).toArray());
      case ARRAY -> {
        Object[] elements = (Object[]) Array.newInstance(classOf(type.child(0)), random.nextInt(4));
        Arrays.setAll(elements, unused -> nullable(random, type.child(0)));
        yield elements;
      }
      case MAP -> {
        Map<Object, Object> entries = new HashMap<>();
        for (int i = random.nextInt(4); i > 0; i--) {
          entries.put(of(random, type.child(0)), nullable(random, type.child(1)));
        }
        yield entries;
      }
    };
  }

  static LocalDateTime wallClock(Instant instant) {
    return LocalDateTime.ofInstant(instant, ZONE);
  }

  private static Class<?> classOf(SqlType type) {
    return of(new Random(0), type).getClass();
  }

  private static long integer(Random random, long max) {
    return random.nextInt(3) == 0
        ? pick(random, List.of(max, max - 1, -max, -max - 1))
        : random.nextInt(25) - 12;
  }

  private static BigDecimal decimal(Random random, SqlType type) {
    BigInteger limit = BigInteger.TEN.pow(type.size());
    BigInteger digits =
        pick(
            random,
            List.of(
                BigInteger.ZERO,
                BigInteger.ONE,
                BigInteger.valueOf(128),
                BigInteger.TEN.pow(type.scale()),
                limit.subtract(BigInteger.ONE),
                new BigInteger(128, random)));
    BigDecimal value = new BigDecimal(digits.mod(limit), type.scale());
    return random.nextBoolean() ? value : value.negate();
  }

  private static LocalDateTime timestamp(Random random, int digits) {
    List<String> days = digits > 6 ? DAYS.subList(0, DAYS_THAT_FIT_NANOS) : DAYS;
    return LocalDate.parse(pick(random, days)).atTime(time(random, digits));
  }

  private static LocalTime time(Random random, int digits) {
    LocalTime time = LocalTime.parse(pick(random, TIMES));
    return time.minusNanos(time.toNanoOfDay() % BigInteger.TEN.pow(9 - digits).intValue());
  }
}
