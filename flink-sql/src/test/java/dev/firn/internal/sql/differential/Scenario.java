package dev.firn.internal.sql.differential;

import dev.firn.internal.sql.differential.SqlType.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/**
 * What one seed does with a table of its own: it inserts twice, changes rows, and then filters.
 *
 * @param row its columns, of which f0 is a unique number
 * @param keyed whether f0 is the primary key, and the second insert replaces some rows
 */
record Scenario(
    long seed,
    SqlType row,
    boolean keyed,
    String options,
    List<List<Row>> inserts,
    List<Text> changes,
    List<Text> filters) {
  static final int INSERTS = 2;
  static final int MAX_CHANGES = 2;
  private static final int FILTERS = 3;
  private static final SqlType ID = new SqlType(Kind.INT, 0, 0, true, List.of());

  static Scenario of(long seed) {
    // Random's first numbers are alike for seeds that are near each other.
    Random random = new Random(new SplittableRandom(seed).nextLong());
    int version = 2 + random.nextInt(2);
    Stream<SqlType> columns =
        Stream.generate(() -> SqlType.random(random, 2, version == 3)).limit(1 + random.nextInt(4));
    SqlType row = new SqlType(Kind.ROW, 0, 0, true, Stream.concat(Stream.of(ID), columns).toList());
    boolean keyed = random.nextInt(6) == 0;
    String options =
        "'format-version' = '"
            + version
            + "', 'partitioning' = '"
            + partitioning(random, row, keyed)
            + "'";
    int first = 1 + random.nextInt(6);
    List<List<Row>> inserts =
        List.of(
            rows(random, row, 0, first),
            rows(random, row, keyed ? first / 2 : first, first + 1 + random.nextInt(6)));
    Filters filters = new Filters(random, row);
    List<Text> changes = new ArrayList<>();
    for (int i = 1 + random.nextInt(MAX_CHANGES); i > 0; i--) {
      changes.add(
          random.nextBoolean()
              ? Text.of("DELETE FROM t", seed, " WHERE ", filters.next())
              : Text.of(
                  "UPDATE t", seed, " SET ", assignment(random, row), " WHERE ", filters.next()));
    }
    return new Scenario(
        seed,
        row,
        keyed,
        options,
        inserts,
        changes,
        Stream.generate(filters::next).limit(FILTERS).toList());
  }

  String table() {
    return "t" + seed;
  }

  Text create() {
    return new Text(
        "CREATE TABLE "
            + table()
            + " ("
            + columns(i -> "f" + i + " " + row.child(i).declared())
            + (keyed ? ", PRIMARY KEY (f0) NOT ENFORCED" : "")
            + ") WITH ("
            + options
            + ")",
        "CREATE TABLE "
            + table()
            + " ("
            + columns(
                i ->
                    "f"
                        + i
                        + " "
                        + row.child(i).duck()
                        + (row.child(i).required() ? " NOT NULL" : ""))
            + ")");
  }

  Text insert(int index) {
    List<Row> rows = inserts.get(index);
    return new Text(
        rows.stream()
            .map(values -> columns(i -> Literals.flink(values.getField(i), row.child(i))))
            .collect(
                Collectors.joining(
                    "\n  UNION ALL SELECT ", "INSERT INTO " + table() + "\n  SELECT ", "")),
        rows.stream()
            .map(
                values ->
                    "DELETE FROM "
                        + table()
                        + " WHERE f0 = "
                        + values.getField(0)
                        + "; INSERT INTO "
                        + table()
                        + " VALUES ("
                        + columns(i -> Literals.duck(values.getField(i)))
                        + ")")
            .collect(Collectors.joining("; ")));
  }

  String columns(IntFunction<String> text) {
    return IntStream.range(0, row.children().size())
        .mapToObj(text)
        .collect(Collectors.joining(", "));
  }

  /** For {@code firn sql}. */
  String script() {
    List<String> statements =
        new ArrayList<>(
            List.of(
                "SET 'execution.runtime-mode' = 'batch'",
                "SET 'table.local-time-zone' = 'GMT" + Values.ZONE + "'",
                "CREATE CATALOG lake WITH ('type' = 'firn', 'warehouse' = '/tmp/seed-"
                    + seed
                    + "')",
                "USE CATALOG lake",
                create().flink()));
    IntStream.range(0, INSERTS).forEach(i -> statements.add(insert(i).flink()));
    changes.forEach(change -> statements.add(change.flink()));
    statements.add("SELECT * FROM " + table());
    filters.forEach(
        filter -> statements.add("SELECT f0 FROM " + table() + " WHERE " + filter.flink()));
    return String.join(";\n", statements) + ";\n";
  }

  private static List<Row> rows(Random random, SqlType type, int firstId, int endId) {
    List<Row> rows = new ArrayList<>();
    for (int id = firstId; id < endId; id++) {
      Row row = (Row) Values.of(random, type);
      row.setField(0, id);
      rows.add(row);
    }
    return rows;
  }

  private static Text assignment(Random random, SqlType row) {
    int column = 1 + random.nextInt(row.children().size() - 1);
    SqlType type = row.child(column);
    Text name = Text.of("f" + column);
    Object value = Values.nullable(random, type);
    if (!type.isAssignable()) {
      return Text.of(name, " = NULL");
    }
    Text literal =
        value != null
                && type.isPrimitive()
                && !type.is(Kind.TINYINT, Kind.SMALLINT)
                && random.nextBoolean()
            ? Text.literal(value)
            : Text.literal(value, type);
    Text result = literal;
    if (type.is(Kind.DECIMAL) && type.size() < 38 && random.nextBoolean()) {
      // This may not fit, and then both must refuse.
      result = Text.of(name, " + 1");
    } else if (type.isText() && random.nextBoolean()) {
      result = Text.of(name, " || ", literal);
    } else if (type.isPrimitive() && random.nextInt(3) == 0) {
      result = Text.of("CASE WHEN f0 < 3 THEN ", name, " ELSE ", Text.literal(value, type), " END");
    }
    return Text.of(name, " = ", result);
  }

  private static String partitioning(Random random, SqlType row, boolean keyed) {
    List<String> terms = new ArrayList<>();
    for (int i = 0; i < (keyed ? 1 : row.children().size()); i++) {
      addTerms(random, "f" + i, row.child(i), terms);
    }
    return String.join(", ", terms);
  }

  private static void addTerms(Random random, String path, SqlType type, List<String> terms) {
    if (type.is(Kind.ROW)) {
      for (int i = 0; i < type.children().size(); i++) {
        addTerms(random, path + ".f" + i, type.child(i), terms);
      }
    } else if (type.isPrimitive() && random.nextInt(3) == 0) {
      terms.add(Values.pick(random, transforms(type)) + path + ")");
    }
  }

  private static List<String> transforms(SqlType type) {
    return switch (type.kind()) {
      case BOOLEAN, FLOAT, DOUBLE -> List.of("identity(");
      case BINARY -> List.of("bucket(3, ");
      case TIME -> List.of("identity(", "bucket(3, ");
      case DATE -> List.of("identity(", "bucket(3, ", "year(", "month(", "day(");
      case TIMESTAMP, TIMESTAMP_LTZ ->
          List.of("identity(", "bucket(3, ", "year(", "month(", "day(", "hour(");
      // Other widths round the lowest decimals to a partition value that their type cannot hold.
      case DECIMAL -> List.of("identity(", "bucket(3, ", "truncate(3, ", "truncate(9, ");
      default -> List.of("identity(", "bucket(3, ", "truncate(2, ", "truncate(10, ");
    };
  }
}
