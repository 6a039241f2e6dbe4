package dev.firn.internal.table.partition;

import dev.firn.FirnException;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.schema.ValueText;
import dev.firn.internal.table.schema.Values;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.YearMonth;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a partition value derives from a column. {@code toString} gives the specification's spelling.
 *
 * @param parameter the number of buckets, or the width to truncate to
 */
public record Transform(Kind kind, int parameter, String name) implements Serializable {
  private static final Pattern PARAMETERIZED = Pattern.compile("(bucket|truncate)\\[(\\d{1,10})]");
  private static final int EPOCH_YEAR = 1970;

  /** An unknown transform can be read past, but not written or pruned by. */
  public enum Kind {
    IDENTITY,
    YEAR,
    MONTH,
    DAY,
    HOUR,
    BUCKET,
    TRUNCATE,
    VOID,
    UNKNOWN
  }

  public static Transform parse(String text) {
    String name = text.toLowerCase(Locale.ROOT);
    Matcher matcher = PARAMETERIZED.matcher(name);
    if (matcher.matches()) {
      long parameter = Long.parseLong(matcher.group(2));
      if (parameter >= 1 && parameter <= Integer.MAX_VALUE) {
        return new Transform(kindNamed(matcher.group(1)), (int) parameter, name);
      }
    }
    return switch (name) {
      case "identity", "year", "month", "day", "hour", "void" ->
          new Transform(kindNamed(name), 0, name);
      default -> new Transform(Kind.UNKNOWN, 0, text);
    };
  }

  private static Kind kindNamed(String name) {
    return Kind.valueOf(name.toUpperCase(Locale.ROOT));
  }

  public boolean isTemporal() {
    return kind == Kind.YEAR || kind == Kind.MONTH || kind == Kind.DAY || kind == Kind.HOUR;
  }

  public boolean appliesTo(PrimitiveType source) {
    boolean timestamp = source.isTimestamp();
    return switch (kind) {
      case IDENTITY, VOID -> true;
      case YEAR, MONTH, DAY -> timestamp || source.kind() == Type.Kind.DATE;
      case HOUR -> timestamp;
      case BUCKET -> source.kind() != Type.Kind.BOOLEAN && !source.isFloatingPoint();
      case TRUNCATE ->
          switch (source.kind()) {
            case INT, LONG, DECIMAL, STRING, BINARY -> true;
            default -> false;
          };
      case UNKNOWN -> false;
    };
  }

  public PrimitiveType resultType(PrimitiveType source) {
    return switch (kind) {
      case YEAR, MONTH, HOUR, BUCKET -> PrimitiveType.INT;
      case DAY -> PrimitiveType.DATE;
      case IDENTITY, TRUNCATE, VOID, UNKNOWN -> source;
    };
  }

  /**
   * The partition value of a column value.
   *
   * @throws ArithmeticException if the result type cannot hold it
   */
  public @Nullable Object apply(PrimitiveType source, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (kind) {
      case IDENTITY -> value;
      case YEAR, MONTH, DAY, HOUR ->
          value instanceof Integer days ? ofDays(days) : ofMicros(inMicros(source, (Long) value));
      case BUCKET -> bucket(source, value);
      case TRUNCATE -> truncate(source, value);
      case VOID -> null;
      case UNKNOWN -> throw new FirnException("The partition transform '" + name + "' is unknown");
    };
  }

  /** A temporal transform of a timestamp. */
  public int ofMicros(long micros) {
    return kind == Kind.HOUR
        ? Math.toIntExact(Math.floorDiv(micros, Micros.PER_HOUR))
        : ofDays((int) Math.floorDiv(micros, Micros.PER_DAY));
  }

  /** A temporal transform of a date. */
  public int ofDays(int days) {
    if (kind == Kind.DAY) {
      return days;
    }
    LocalDate date = LocalDate.ofEpochDay(days);
    int years = date.getYear() - EPOCH_YEAR;
    return kind == Kind.YEAR ? years : years * 12 + date.getMonthValue() - 1;
  }

  /** The bucket of an int, long, date, time or timestamp. */
  public int bucket(long value) {
    return (Murmur3.hash(value) & Integer.MAX_VALUE) % parameter;
  }

  /** The bucket of a value in its binary form. */
  public int bucket(byte[] bytes, int offset, int length) {
    return (Murmur3.hash(bytes, offset, length) & Integer.MAX_VALUE) % parameter;
  }

  private int bucket(PrimitiveType source, Object value) {
    if (value instanceof Integer || value instanceof Long) {
      return bucket(inMicros(source, ((Number) value).longValue()));
    }
    byte[] bytes = Values.toBytes(source, value).toArray();
    return bucket(bytes, 0, bytes.length);
  }

  private static long inMicros(PrimitiveType source, long value) {
    return source.isInNanos() ? Math.floorDiv(value, Micros.NANOS) : value;
  }

  /** The lowest ints and longs wrap around to high ones, as they do in Apache Iceberg. */
  private Object truncate(PrimitiveType source, Object value) {
    return switch (source.kind()) {
      case INT -> (Integer) value - Math.floorMod((Integer) value, parameter);
      case LONG -> (Long) value - Math.floorMod((Long) value, parameter);
      case DECIMAL -> truncateDecimal(source, (BigDecimal) value);
      case STRING -> truncateString((String) value);
      default -> ((Bytes) value).prefix(parameter);
    };
  }

  private BigDecimal truncateDecimal(PrimitiveType type, BigDecimal value) {
    BigInteger unscaled = value.unscaledValue();
    BigDecimal result =
        new BigDecimal(
            unscaled.subtract(unscaled.mod(BigInteger.valueOf(parameter))), value.scale());
    if (result.precision() > type.precision()) {
      throw new ArithmeticException(result.toPlainString() + " does not fit " + type);
    }
    return result;
  }

  private String truncateString(String value) {
    return value.codePointCount(0, value.length()) <= parameter
        ? value
        : value.substring(0, value.offsetByCodePoints(0, parameter));
  }

  /** A partition value for people to read, such as {@code 2024-03-01-17} for an hour. */
  public String describe(PrimitiveType resultType, @Nullable Object result) {
    if (result == null) {
      return "null";
    }
    return switch (kind) {
      case YEAR -> String.valueOf(EPOCH_YEAR + (Integer) result);
      case MONTH -> YearMonth.of(EPOCH_YEAR, 1).plusMonths((Integer) result).toString();
      case HOUR ->
          String.format(
              Locale.ROOT,
              "%s-%02d",
              LocalDate.ofEpochDay(Math.floorDiv((Integer) result, 24)),
              Math.floorMod((Integer) result, 24));
      default -> ValueText.format(resultType, result);
    };
  }

  @Override
  public String toString() {
    return name;
  }
}
