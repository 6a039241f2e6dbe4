package dev.firn.internal.sql.planner;

import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.types.inference.CallContext;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * {@code Fits(value, loss, column, type [, result])} fails if casting the value to the column's
 * type would bring that {@link Loss}. It returns the result if there is one, and else the value.
 * The type says NOT NULL if that does.
 */
public final class Fits extends PlanFunction {
  private static final long serialVersionUID = 1;

  /** A call that has the type of {@code result}, which may be the value itself. */
  static Reflected call(
      Reflected value,
      Loss loss,
      String column,
      LogicalType type,
      Reflected result,
      Expressions expressions) {
    String typeName = type.copy(Expressions.type(result).isNullable()).asSerializableString();
    return result.equals(value)
        ? expressions.call(result, new Fits(), value, loss.name(), column, typeName)
        : expressions.call(result, new Fits(), value, loss.name(), column, typeName, result);
  }

  @Override
  LogicalType resultType(CallContext call) {
    return argumentType(call, call.getArgumentDataTypes().size() > 4 ? 4 : 0)
        .copy(typeLiteral(call, 3).isNullable());
  }

  @Override
  public UserDefinedFunction specialize(SpecializedContext context) {
    CallContext call = context.getCallContext();
    return new Bound(
        Loss.valueOf(literal(call, 1))
            .check(argumentType(call, 0), typeLiteral(call, 3), literal(call, 2))
            .orElse(value -> {}));
  }

  /** The planner would cut a folded time to whole seconds. */
  @Override
  public boolean supportsConstantFolding() {
    return false;
  }

  /** The function for one call. */
  public static final class Bound extends ScalarFunction {
    private static final long serialVersionUID = 1;

    private final Loss.Check check;

    Bound(Loss.Check check) {
      this.check = check;
    }

    public @Nullable Object eval(
        @Nullable Object value, StringData loss, StringData column, StringData type) {
      return eval(value, loss, column, type, value);
    }

    public @Nullable Object eval(
        @Nullable Object value,
        StringData loss,
        StringData column,
        StringData type,
        @Nullable Object result) {
      check.unlessNull(value);
      return result;
    }

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
      return new Fits().getTypeInference(types);
    }
  }
}
