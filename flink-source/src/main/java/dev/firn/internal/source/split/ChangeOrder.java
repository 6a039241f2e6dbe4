package dev.firn.internal.source.split;

import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.Predicate;
import dev.firn.internal.table.schema.Bytes;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Tells whether two reads put the changes of a snapshot in the same order, which depends on their
 * filter and key. Savepoints hold the fingerprint, so its text is a stored format: it follows no
 * rename of a class, a component or a constant.
 */
public final class ChangeOrder {
  private ChangeOrder() {}

  public static int fingerprint(Expression filter, List<Integer> keyFieldIds) {
    return (text(filter) + " " + text(keyFieldIds)).hashCode();
  }

  private static String text(Expression filter) {
    if (filter instanceof Expression.And and) {
      return "And[left=" + text(and.left()) + ", right=" + text(and.right()) + "]";
    }
    if (filter instanceof Expression.Or or) {
      return "Or[left=" + text(or.left()) + ", right=" + text(or.right()) + "]";
    }
    if (filter instanceof Predicate test) {
      return "Predicate[fieldId="
          + test.fieldId()
          + ", operator="
          + text(test.operator())
          + ", literals="
          + text(test.literals())
          + "]";
    }
    return filter == Expression.Constant.TRUE ? "TRUE" : "FALSE";
  }

  private static String text(Predicate.Operator operator) {
    return switch (operator) {
      case IS_NULL -> "IS_NULL";
      case NOT_NULL -> "NOT_NULL";
      case LT -> "LT";
      case GT_EQ -> "GT_EQ";
      case GT -> "GT";
      case LT_EQ -> "LT_EQ";
      case IN -> "IN";
      case NOT_IN -> "NOT_IN";
      case STARTS_WITH -> "STARTS_WITH";
      case NOT_STARTS_WITH -> "NOT_STARTS_WITH";
    };
  }

  private static String text(List<?> values) {
    return values.stream()
        .map(
            value ->
                value instanceof Bytes bytes
                    ? HexFormat.of().formatHex(bytes.toArray())
                    : String.valueOf(value))
        .collect(Collectors.joining(", ", "[", "]"));
  }
}
