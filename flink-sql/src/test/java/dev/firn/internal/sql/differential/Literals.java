package dev.firn.internal.sql.differential;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/** Writes values in the SQL of Flink and of DuckDB. */
final class Literals {
  private Literals() {}

  /** As people write it, with the type that Flink infers. */
  static String flink(Object value) {
    if (value instanceof BigDecimal number) {
      // Flink takes no literal whose digits are too many for a long.
      return number.precision() > 18
          ? "CAST('"
              + number.toPlainString()
              + "' AS DECIMAL("
              + number.precision()
              + ", "
              + number.scale()
              + "))"
          : number.toPlainString();
    } else if (value instanceof Float number) {
      return "CAST("
          + (isComputed(number) ? computed(number) : flink(number.doubleValue()))
          + " AS FLOAT)";
    } else if (value instanceof Double number) {
      return !isComputed(number)
          ? number + (number.toString().contains("E") ? "" : "E0")
          : computed(number);
    } else if (value instanceof String text) {
      return quote(text);
    } else if (value instanceof byte[] bytes) {
      return "X'" + HexFormat.of().formatHex(bytes) + "'";
    } else if (value instanceof LocalDate) {
      return "DATE '" + value + "'";
    } else if (value instanceof LocalTime time) {
      return "TIME '" + DateTimeFormatter.ISO_LOCAL_TIME.format(time) + "'";
    } else if (value instanceof LocalDateTime time) {
      return "TIMESTAMP '" + text(time) + "'";
    } else if (value instanceof Instant instant) {
      return flink(Values.wallClock(instant));
    }
    return value.toString();
  }

  /** Flink's planner holds constants as decimals, and those of a FLOAT in seven digits. */
  static boolean isComputed(Object value) {
    if (!(value instanceof Double || value instanceof Float)) {
      return false;
    }
    return value.toString().matches("NaN|-?Infinity|-0\\.0")
        || (value instanceof Float number
            && new BigDecimal(number, MathContext.DECIMAL32).floatValue() != number);
  }

  /** With exactly this type. */
  static String flink(Object value, SqlType type) {
    return "CAST(" + (value == null ? "NULL" : uncast(value, type)) + " AS " + type.loose() + ")";
  }

  /** Equal values give equal text, in whichever order a map has its entries. */
  static String duck(Object value) {
    if (value == null) {
      return "NULL";
    } else if (value instanceof Row row) {
      return list(
          "row(", IntStream.range(0, row.getArity()).mapToObj(i -> duck(row.getField(i))), ")");
    } else if (value instanceof Object[] elements) {
      return list("[", Arrays.stream(elements).map(Literals::duck), "]");
    } else if (value instanceof Map<?, ?> map) {
      return list(
          "MAP {",
          map.entrySet().stream().map(e -> duck(e.getKey()) + ": " + duck(e.getValue())).sorted(),
          "}");
    } else if (value instanceof byte[] bytes) {
      return "unhex('" + HexFormat.of().formatHex(bytes) + "')";
    } else if (value instanceof Double || value instanceof Float) {
      return "'" + value + "'::" + (value instanceof Float ? "FLOAT" : "DOUBLE");
    } else if (value instanceof BigDecimal number) {
      int digits = Math.max(number.precision(), number.scale());
      return "'" + number.toPlainString() + "'::DECIMAL(" + digits + ", " + number.scale() + ")";
    } else if (value instanceof Instant instant) {
      return duck(Values.wallClock(instant));
    } else if (value instanceof LocalDateTime time) {
      // Bare text takes the column's type, with or without nanoseconds.
      return quote(text(time));
    }
    return flink(value);
  }

  private static String uncast(Object value, SqlType type) {
    if (value instanceof Row row) {
      return list(
          "ROW(",
          IntStream.range(0, row.getArity()).mapToObj(i -> flink(row.getField(i), type.child(i))),
          ")");
    } else if (value instanceof Object[] elements) {
      return elements.length == 0
          ? emptyArray(type.child(0))
          : list("ARRAY[", Arrays.stream(elements).map(e -> flink(e, type.child(0))), "]");
    } else if (value instanceof Map<?, ?> map) {
      return map.isEmpty()
          ? list("MAP_FROM_ARRAYS(", type.children().stream().map(Literals::emptyArray), ")")
          : list(
              "MAP[",
              map.entrySet().stream()
                  .map(
                      e ->
                          flink(e.getKey(), type.child(0))
                              + ", "
                              + flink(e.getValue(), type.child(1))),
              "]");
    }
    return flink(value);
  }

  /** An expression that the planner does not take for a constant. */
  private static String computed(Number number) {
    return "CAST(IF(RAND() < 2, '" + number.doubleValue() + "', '0') AS DOUBLE)";
  }

  /** Flink has no literal for one. */
  private static String emptyArray(SqlType element) {
    return "ARRAY_SLICE(ARRAY[" + flink(null, element) + "], 2, 1)";
  }

  private static String text(LocalDateTime time) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time).replace('T', ' ');
  }

  private static String quote(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  private static String list(String open, Stream<String> items, String close) {
    return items.collect(Collectors.joining(", ", open, close));
  }
}
