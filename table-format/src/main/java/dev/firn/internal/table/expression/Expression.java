package dev.firn.internal.table.expression;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A row filter with SQL's logic: a comparison with null is not true, and nor is its negation. There
 * is no NOT node, since {@link #negate} pushes negation down to the predicates.
 */
public sealed interface Expression extends Serializable
    permits Expression.Constant, Expression.And, Expression.Or, Predicate {

  Expression negate();

  /** Whether a row, given as its value for each field id, passes. */
  boolean matches(IntFunction<@Nullable Object> row);

  /** False only if no row within these ranges, given by field id, can pass. */
  boolean mayMatch(IntFunction<ColumnRange> ranges);

  /** This expression with each predicate replaced. */
  Expression map(Function<Predicate, Expression> replacement);

  /** The fields that are tested. */
  default Set<Integer> fieldIds() {
    Set<Integer> ids = new TreeSet<>();
    Expression unused =
        map(
            predicate -> {
              ids.add(predicate.fieldId());
              return predicate;
            });
    return ids;
  }

  default Expression and(Expression other) {
    return this == Constant.TRUE ? other : other == Constant.TRUE ? this : new And(this, other);
  }

  default Expression or(Expression other) {
    if (this == Constant.TRUE || other == Constant.TRUE) {
      return Constant.TRUE;
    }
    return this == Constant.FALSE ? other : other == Constant.FALSE ? this : new Or(this, other);
  }

  /**
   * Joins any number by OR. Up to 256 stay as written, since the savepoint of a changelog knows its
   * filter by that form. With more, the tree is kept shallow, and equalities of one field become
   * one {@code IN}.
   */
  static Expression anyOf(List<Expression> alternatives) {
    if (alternatives.size() <= 256) {
      return alternatives.stream().reduce(Constant.FALSE, Expression::or);
    }
    Map<Integer, List<Object>> lists = new LinkedHashMap<>();
    List<Expression> terms = new ArrayList<>();
    for (Expression alternative : alternatives) {
      if (alternative instanceof Predicate test && test.operator() == Predicate.Operator.IN) {
        lists.computeIfAbsent(test.fieldId(), unused -> new ArrayList<>()).addAll(test.literals());
      } else {
        terms.add(alternative);
      }
    }
    lists.forEach((id, literals) -> terms.add(new Predicate(id, Predicate.Operator.IN, literals)));
    return terms.isEmpty() ? Constant.FALSE : balanced(terms);
  }

  /** The same for AND. */
  static Expression allOf(List<Expression> conditions) {
    return anyOf(conditions.stream().map(Expression::negate).toList()).negate();
  }

  private static Expression balanced(List<Expression> terms) {
    int half = terms.size() / 2;
    return half == 0
        ? terms.get(0)
        : balanced(terms.subList(0, half)).or(balanced(terms.subList(half, terms.size())));
  }

  /** Every row, or none. */
  enum Constant implements Expression {
    TRUE,
    FALSE;

    @Override
    public Expression negate() {
      return this == TRUE ? FALSE : TRUE;
    }

    @Override
    public boolean matches(IntFunction<@Nullable Object> row) {
      return this == TRUE;
    }

    @Override
    public boolean mayMatch(IntFunction<ColumnRange> ranges) {
      return this == TRUE;
    }

    @Override
    public Expression map(Function<Predicate, Expression> replacement) {
      return this;
    }
  }

  /** Both sides hold. */
  record And(Expression left, Expression right) implements Expression {
    @Override
    public Expression negate() {
      return left.negate().or(right.negate());
    }

    @Override
    public boolean matches(IntFunction<@Nullable Object> row) {
      return left.matches(row) && right.matches(row);
    }

    @Override
    public boolean mayMatch(IntFunction<ColumnRange> ranges) {
      return left.mayMatch(ranges) && right.mayMatch(ranges);
    }

    @Override
    public Expression map(Function<Predicate, Expression> replacement) {
      return left.map(replacement).and(right.map(replacement));
    }
  }

  /** Either side holds. */
  record Or(Expression left, Expression right) implements Expression {
    @Override
    public Expression negate() {
      return left.negate().and(right.negate());
    }

    @Override
    public boolean matches(IntFunction<@Nullable Object> row) {
      return left.matches(row) || right.matches(row);
    }

    @Override
    public boolean mayMatch(IntFunction<ColumnRange> ranges) {
      return left.mayMatch(ranges) || right.mayMatch(ranges);
    }

    @Override
    public Expression map(Function<Predicate, Expression> replacement) {
      return left.map(replacement).or(right.map(replacement));
    }
  }
}
