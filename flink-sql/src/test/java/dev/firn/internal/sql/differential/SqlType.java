package dev.firn.internal.sql.differential;

import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A type that both Flink and DuckDB have.
 *
 * @param size a precision or a length
 * @param children the fields of a row, named f0, f1 and so on; an element; or a key and a value
 */
record SqlType(Kind kind, int size, int scale, boolean required, List<SqlType> children) {
  enum Kind {
    BOOLEAN,
    TINYINT,
    SMALLINT,
    INT,
    BIGINT,
    FLOAT,
    DOUBLE,
    DECIMAL,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMP_LTZ,
    STRING,
    VARCHAR,
    CHAR,
    BYTES,
    BINARY,
    ROW,
    ARRAY,
    MAP
  }

  private static final List<Kind> PRIMITIVES =
      Stream.of(Kind.values()).filter(kind -> kind.compareTo(Kind.ROW) < 0).toList();
  private static final List<Kind> KEYS = List.of(Kind.INT, Kind.BIGINT, Kind.STRING, Kind.DATE);

  static SqlType of(Kind kind, int size, int scale) {
    return new SqlType(kind, size, scale, false, List.of());
  }

  static SqlType random(Random random, int depth, boolean nanos) {
    boolean required = random.nextInt(4) == 0;
    if (depth == 0 || random.nextInt(4) > 0) {
      return primitive(random, Values.pick(random, PRIMITIVES), required, nanos);
    }
    Kind kind = Values.pick(random, List.of(Kind.ROW, Kind.ROW, Kind.ARRAY, Kind.MAP));
    Stream<SqlType> key =
        kind == Kind.MAP
            ? Stream.of(primitive(random, Values.pick(random, KEYS), true, nanos))
            : Stream.empty();
    Stream<SqlType> others =
        Stream.generate(() -> random(random, depth - 1, nanos))
            .limit(kind == Kind.ROW ? 1 + random.nextInt(3) : 1);
    return new SqlType(kind, 0, 0, required, Stream.concat(key, others).toList());
  }

  private static SqlType primitive(Random random, Kind kind, boolean required, boolean nanos) {
    int size =
        switch (kind) {
          case DECIMAL -> Values.pick(random, List.of(1, 5, 9, 10, 18, 19, 38));
          case TIME -> 3;
          case TIMESTAMP, TIMESTAMP_LTZ -> 3 * random.nextInt(nanos ? 4 : 3);
          case VARCHAR, CHAR, BINARY -> Values.pick(random, List.of(1, 3, 16));
          default -> 0;
        };
    int scale = kind == Kind.DECIMAL ? random.nextInt(Math.min(size, 12) + 1) : 0;
    return new SqlType(kind, size, scale, required, List.of());
  }

  boolean is(Kind... kinds) {
    return List.of(kinds).contains(kind);
  }

  boolean isPrimitive() {
    return children.isEmpty();
  }

  /** Flink's UPDATE can set a row or a map to nothing but NULL. */
  boolean isAssignable() {
    return is(Kind.ARRAY) ? child(0).isAssignable() : isPrimitive();
  }

  boolean isText() {
    return is(Kind.STRING, Kind.VARCHAR, Kind.CHAR);
  }

  boolean isInteger() {
    return is(Kind.TINYINT, Kind.SMALLINT, Kind.INT, Kind.BIGINT);
  }

  boolean isTimestamp() {
    return is(Kind.TIMESTAMP, Kind.TIMESTAMP_LTZ);
  }

  SqlType child(int index) {
    return children.get(index);
  }

  /** As CREATE TABLE has it in Flink. */
  String declared() {
    return flink(true) + (required ? " NOT NULL" : "");
  }

  /** The Flink type of its values, with no NOT NULL and no length of text. */
  String loose() {
    return flink(false);
  }

  /** Instants are timestamps in the session's zone, which needs no extension. */
  String duck() {
    return switch (kind) {
      case DECIMAL -> loose();
      case TIMESTAMP, TIMESTAMP_LTZ -> size > 6 ? "TIMESTAMP_NS" : "TIMESTAMP";
      case STRING, VARCHAR, CHAR -> "VARCHAR";
      case BYTES, BINARY -> "BLOB";
      case ROW -> "STRUCT(" + join((i, field) -> "f" + i + " " + field.duck()) + ")";
      case ARRAY -> child(0).duck() + "[]";
      case MAP -> "MAP(" + join((i, part) -> part.duck()) + ")";
      default -> kind.name();
    };
  }

  private String flink(boolean strict) {
    return switch (kind) {
      case DECIMAL -> "DECIMAL(" + size + ", " + scale + ")";
      case VARCHAR, CHAR -> strict ? kind + "(" + size + ")" : "STRING";
      case TIME, TIMESTAMP, TIMESTAMP_LTZ, BINARY -> kind + "(" + size + ")";
      case ROW, ARRAY, MAP ->
          kind
              + "<"
              + join(
                  (i, child) ->
                      (is(Kind.ROW) ? "f" + i + " " : "")
                          + (strict ? child.declared() : child.loose()))
              + ">";
      default -> kind.name();
    };
  }

  private String join(BiFunction<Integer, SqlType, String> text) {
    return IntStream.range(0, children.size())
        .mapToObj(i -> text.apply(i, child(i)))
        .collect(Collectors.joining(", "));
  }
}
