package dev.firn.internal.sql;

import java.time.LocalTime;
import java.util.List;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;

/**
 * Flink's planner labels every time in a filter that it offers as TIME(0), and cuts the value to
 * that when it takes the filter back. So the label is corrected before a filter is returned.
 */
final class TimeLiterals {
  private TimeLiterals() {}

  static List<ResolvedExpression> keepingMillis(List<ResolvedExpression> filters) {
    return filters.stream().map(TimeLiterals::keepingMillis).toList();
  }

  private static ResolvedExpression keepingMillis(ResolvedExpression expression) {
    if (expression instanceof CallExpression call) {
      return call.replaceArgs(keepingMillis(call.getResolvedChildren()), call.getOutputDataType());
    }
    return expression instanceof ValueLiteralExpression literal
            && literal.getValueAs(Object.class).orElse(null) instanceof LocalTime time
        ? new ValueLiteralExpression(time, DataTypes.TIME(3).notNull())
        : expression;
  }
}
