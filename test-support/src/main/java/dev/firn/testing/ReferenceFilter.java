package dev.firn.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.Predicate;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Evaluates a filter on one row, with none of the code that prunes or filters in Firn. */
public final class ReferenceFilter {
  private ReferenceFilter() {}

  public static boolean passes(Expression filter, IntFunction<@Nullable Object> row) {
    if (filter instanceof Expression.And both) {
      return passes(both.left(), row) && passes(both.right(), row);
    } else if (filter instanceof Expression.Or either) {
      return passes(either.left(), row) || passes(either.right(), row);
    } else if (filter instanceof Predicate predicate) {
      Object value = row.apply(predicate.fieldId());
      return value == null
          ? predicate.operator() == Predicate.Operator.IS_NULL
          : passes(predicate, value);
    }
    return filter == Expression.Constant.TRUE;
  }

  private static boolean passes(Predicate predicate, Object value) {
    List<Object> literals = predicate.literals();
    return switch (predicate.operator()) {
      case IS_NULL -> false;
      case NOT_NULL -> true;
      case LT -> compare(value, literals.get(0)) < 0;
      case LT_EQ -> compare(value, literals.get(0)) <= 0;
      case GT -> compare(value, literals.get(0)) > 0;
      case GT_EQ -> compare(value, literals.get(0)) >= 0;
      case IN -> literals.stream().anyMatch(literal -> compare(value, literal) == 0);
      case NOT_IN -> literals.stream().noneMatch(literal -> compare(value, literal) == 0);
      case STARTS_WITH -> ((String) value).startsWith((String) literals.get(0));
      case NOT_STARTS_WITH -> !((String) value).startsWith((String) literals.get(0));
    };
  }

  /** Text by its UTF-8 bytes, the zeros as equal, and NaN above every number. */
  @SuppressWarnings("unchecked")
  private static int compare(Object left, Object right) {
    if (left instanceof String text) {
      return Arrays.compareUnsigned(text.getBytes(UTF_8), ((String) right).getBytes(UTF_8));
    }
    boolean floating = left instanceof Float || left instanceof Double;
    return floating && ((Number) left).doubleValue() == ((Number) right).doubleValue()
        ? 0
        : ((Comparable<Object>) left).compareTo(right);
  }
}
