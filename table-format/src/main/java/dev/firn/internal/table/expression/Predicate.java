package dev.firn.internal.table.expression;

import dev.firn.internal.table.schema.Values;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A test of one field against literals of that field's type. Equality is {@code IN} of one literal.
 *
 * <p>-0.0 equals 0.0. Engines disagree on comparisons with NaN, so a range that may hold one is
 * never ruled out; {@link #matches} places it above every number.
 *
 * @param literals as they were written, which is how savepoints know a filter
 * @param sorted the same in order, NaN last, so that a long list is searched and not scanned
 */
public record Predicate(int fieldId, Operator operator, List<Object> literals, List<Object> sorted)
    implements Expression {

  /** The null tests take no literal, IN and NOT_IN any number, and the others one. */
  public enum Operator {
    IS_NULL,
    NOT_NULL,
    LT,
    GT_EQ,
    GT,
    LT_EQ,
    IN,
    NOT_IN,
    STARTS_WITH,
    NOT_STARTS_WITH;

    public Operator negate() {
      return switch (this) {
        case IS_NULL -> NOT_NULL;
        case NOT_NULL -> IS_NULL;
        case LT -> GT_EQ;
        case GT_EQ -> LT;
        case GT -> LT_EQ;
        case LT_EQ -> GT;
        case IN -> NOT_IN;
        case NOT_IN -> IN;
        case STARTS_WITH -> NOT_STARTS_WITH;
        case NOT_STARTS_WITH -> STARTS_WITH;
      };
    }
  }

  public Predicate(int fieldId, Operator operator, List<Object> literals) {
    this(
        fieldId,
        operator,
        List.copyOf(literals),
        literals.stream().sorted(Predicate::compare).toList());
  }

  public static Predicate of(int fieldId, Operator operator, Object... literals) {
    return new Predicate(fieldId, operator, List.of(literals));
  }

  @Override
  public Expression negate() {
    return new Predicate(fieldId, operator.negate(), literals, sorted);
  }

  @Override
  public Expression map(Function<Predicate, Expression> replacement) {
    return replacement.apply(this);
  }

  @Override
  public boolean matches(IntFunction<@Nullable Object> row) {
    Object value = row.apply(fieldId);
    if (value == null) {
      return operator == Operator.IS_NULL;
    }
    // A range of one value leaves no doubt.
    return mayMatchBetween(value, value);
  }

  @Override
  public boolean mayMatch(IntFunction<ColumnRange> ranges) {
    ColumnRange range = ranges.apply(fieldId);
    if (operator == Operator.IS_NULL) {
      return range.mayHaveNull();
    }
    return range.mayHaveNaN()
        || (range.mayHaveValue()
            && ((!sorted.isEmpty() && Values.isNaN(sorted.get(sorted.size() - 1)))
                || mayMatchBetween(range.lower(), range.upper())));
  }

  /** Whether some value between the bounds passes. A null bound is unknown. */
  private boolean mayMatchBetween(@Nullable Object lower, @Nullable Object upper) {
    return switch (operator) {
      case IS_NULL -> false;
      case NOT_NULL -> true;
      case LT -> lower == null || compare(lower, literal()) < 0;
      case LT_EQ -> lower == null || compare(lower, literal()) <= 0;
      case GT -> upper == null || compare(upper, literal()) > 0;
      case GT_EQ -> upper == null || compare(upper, literal()) >= 0;
      case IN -> hasLiteralBetween(lower, upper);
      case NOT_IN ->
          lower == null
              || upper == null
              || compare(lower, upper) != 0
              || !hasLiteralBetween(lower, upper);
      case STARTS_WITH -> hasPrefix(lower) || within(literal(), lower, upper);
      case NOT_STARTS_WITH -> !(hasPrefix(lower) && hasPrefix(upper));
    };
  }

  Object literal() {
    return literals.get(0);
  }

  private boolean hasLiteralBetween(@Nullable Object lower, @Nullable Object upper) {
    int found = lower == null ? 0 : Collections.binarySearch(sorted, lower, Predicate::compare);
    int next = found < 0 ? -found - 1 : found;
    return next < sorted.size() && within(sorted.get(next), lower, upper);
  }

  private boolean hasPrefix(@Nullable Object value) {
    return value instanceof String text && text.startsWith((String) literal());
  }

  private static boolean within(Object value, @Nullable Object lower, @Nullable Object upper) {
    return (lower == null || compare(lower, value) <= 0)
        && (upper == null || compare(upper, value) >= 0);
  }

  static int compare(Object left, Object right) {
    if (left instanceof Float || left instanceof Double) {
      // Adding zero turns -0.0 into 0.0.
      return Double.compare(
          ((Number) left).doubleValue() + 0.0, ((Number) right).doubleValue() + 0.0);
    }
    return Values.compare(left, right);
  }
}
