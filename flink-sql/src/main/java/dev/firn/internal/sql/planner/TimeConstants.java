package dev.firn.internal.sql.planner;

import java.util.List;

/**
 * Hides constant times with a fraction from the planner. After {@code WHERE t = TIME
 * '10:00:00.250'} it would put the constant in the column's place, cut to whole seconds.
 */
final class TimeConstants {
  private TimeConstants() {}

  static Reflected hideInConditions(Reflected node) {
    List<Reflected> inputs = node.list("getInputs");
    List<Reflected> changed = inputs.stream().map(TimeConstants::hideInConditions).toList();
    Reflected traits = node.call("getTraitSet");
    Reflected copy = changed.equals(inputs) ? node : node.call("copy", traits, changed);
    boolean isFilter = node.is("org.apache.calcite.rel.core.Filter");
    if (!isFilter && !node.is("org.apache.calcite.rel.core.Join")) {
      return copy;
    }
    Reflected condition = node.call("getCondition");
    Reflected hidden = hide(condition, Expressions.of(node));
    if (hidden.equals(condition)) {
      return copy;
    }
    return isFilter
        ? node.call("copy", traits, changed.get(0), hidden)
        : node.call(
            "copy",
            traits,
            hidden,
            changed.get(0),
            changed.get(1),
            node.call("getJoinType"),
            node.call("isSemiJoinDone"));
  }

  /** The same time, as the result of a call that the planner does not fold. */
  static Reflected opaque(Reflected time, Expressions expressions) {
    return Fits.call(time, Loss.TIME, "time", Expressions.type(time), time, expressions);
  }

  private static Reflected hide(Reflected expression, Expressions expressions) {
    // The ranges of a SEARCH are one literal, which must stay one.
    if (Expressions.kind(expression).equals("SEARCH")) {
      return expression;
    }
    return Expressions.isTimeWithFraction(expression)
            && expression
                .load("org.apache.calcite.rex.RexUtil")
                .call("isConstant", expression)
                .as(Boolean.class)
        ? opaque(expression, expressions)
        : Expressions.mapOperands(expression, operand -> hide(operand, expressions));
  }
}
