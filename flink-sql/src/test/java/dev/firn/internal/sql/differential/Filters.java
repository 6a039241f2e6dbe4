package dev.firn.internal.sql.differential;

import dev.firn.internal.sql.differential.SqlType.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Random conditions on the columns of a table and on whatever is inside them. */
final class Filters {
  private static final List<String> COMPARISONS =
      List.of(" = ", " <> ", " < ", " <= ", " > ", " >= ");

  /** A column, a field, an element or the value of a key. */
  private record Operand(Text text, SqlType type) {
    /**
     * Flink offers no source a condition on an element, nor an OR that has one. There it looks
     * bytes up by identity, and may never finish planning an OR of ANDs.
     */
    boolean isHidden() {
      return text.flink().contains("[");
    }
  }

  private final Random random;
  private final List<Operand> operands = new ArrayList<>();

  /** The floating-point operands of the condition that is being made. */
  private final List<Text> compared = new ArrayList<>();

  Filters(Random random, SqlType row) {
    this.random = random;
    for (int i = 0; i < row.children().size(); i++) {
      add(Text.of("f" + i), row.child(i));
    }
  }

  Text next() {
    compared.clear();
    Operand operand = Values.pick(random, operands);
    if (operand.type().is(Kind.FLOAT, Kind.DOUBLE)) {
      return comparisonThatMeetsNaN(operand);
    } else if (operand.isHidden() && operand.type().is(Kind.BYTES, Kind.BINARY)) {
      return Text.of(operand.text(), Values.pick(random, COMPARISONS), literal(operand.type()));
    } else if (operand.isHidden()) {
      return test(operand);
    }
    Text condition = Text.of("(", condition(random.nextInt(3)), ")");
    // Flink's planner turns NOT (x < 1) into x >= 1, so its answer for NaN depends on the plan.
    for (Text number : compared) {
      condition =
          Text.of(condition, " AND COALESCE(LOWER(CAST(", number, " AS STRING)), '') <> 'nan'");
    }
    return condition;
  }

  /** To Flink NaN is unlike any number, and to DuckDB the greatest. */
  private Text comparisonThatMeetsNaN(Operand operand) {
    String comparison = Values.pick(random, COMPARISONS);
    Text test = Text.of(operand.text(), comparison, literal(operand.type()));
    return comparison.startsWith(" >")
        ? new Text(test.flink(), test.duck() + " AND NOT isnan(" + operand.text().duck() + ")")
        : test;
  }

  private void add(Text text, SqlType type) {
    operands.add(new Operand(text, type));
    switch (type.kind()) {
      case ROW -> {
        for (int i = 0; i < type.children().size(); i++) {
          add(Text.of(text, ".f" + i), type.child(i));
        }
      }
      case ARRAY -> add(Text.of(text, "[", 1 + random.nextInt(2), "]"), type.child(0));
      case MAP ->
          add(
              Text.of(
                  text, "[", Text.literal(Values.of(random, type.child(0)), type.child(0)), "]"),
              type.child(1));
      default -> {}
    }
  }

  private Text condition(int depth) {
    if (depth == 0) {
      return test(Values.pick(random, operands.stream().filter(one -> !one.isHidden()).toList()));
    }
    return switch (random.nextInt(6)) {
      case 0 -> Text.of("NOT (", condition(depth - 1), ")");
      case 1 -> Text.of("(", condition(depth - 1), ") IS NOT ", random.nextBoolean());
      case 2, 3 -> Text.of("(", condition(depth - 1), ") AND (", condition(depth - 1), ")");
      default -> Text.of("(", condition(depth - 1), ") OR (", condition(depth - 1), ")");
    };
  }

  private Text test(Operand operand) {
    Text value = operand.text();
    SqlType type = operand.type();
    if (type.is(Kind.FLOAT, Kind.DOUBLE)) {
      compared.add(value);
    }
    String not = random.nextInt(3) == 0 ? " NOT" : "";
    String comparison = Values.pick(random, COMPARISONS);
    return switch (type.isPrimitive() ? random.nextInt(10) : 0) {
      case 0 -> Text.of(value, " IS", not, " NULL");
      case 1, 2 ->
          Text.of(
              value, not, " IN (", literal(type), ", ", literal(type), ", ", literal(type), ")");
      case 3 -> Text.of(value, not, " BETWEEN ", literal(type), " AND ", literal(type));
      case 4 -> Text.of(literal(type), comparison, value);
      case 5 -> Text.of(value, " IS", not, " DISTINCT FROM ", literal(type));
      case 6, 7 -> special(value, type, not, comparison);
      default -> Text.of(value, comparison, literal(type));
    };
  }

  /** What only this type allows, or else a comparison with a value of a wider type. */
  private Text special(Text value, SqlType type, String not, String comparison) {
    if (type.is(Kind.BOOLEAN)) {
      return Text.of(not, " ", value);
    } else if (type.isText()) {
      return Text.of(value, not, " LIKE ", Text.literal(Values.of(random, type) + "%"));
    } else if (type.isTimestamp() && random.nextBoolean()) {
      return Text.of("CAST(", value, " AS DATE)", comparison, literal(SqlType.of(Kind.DATE, 0, 0)));
    } else if (type.isTimestamp()) {
      return Text.of(
          value, comparison, literal(SqlType.of(type.kind(), Math.max(6, type.size()), 0)));
    } else if (type.isInteger() && random.nextBoolean()) {
      return Text.of(value, comparison, literal(SqlType.of(Kind.BIGINT, 0, 0)));
    } else if (type.isInteger() || (type.is(Kind.DECIMAL) && type.size() < 20)) {
      return Text.of(
          value, comparison, Text.literal(BigDecimal.valueOf(random.nextInt(41) * 125 - 2500, 3)));
    }
    return Text.of(value, comparison, literal(type));
  }

  private Text literal(SqlType type) {
    Object value = Values.of(random, type);
    if (Literals.isComputed(value)) {
      return literal(type);
    }
    return random.nextInt(4) == 0 ? Text.literal(value, type) : Text.literal(value);
  }
}
