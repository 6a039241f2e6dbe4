package dev.firn.internal.sql;

import dev.firn.internal.sql.planner.TimeChecks;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Flink's parser, with what Firn can do for a statement only in a session of its own. */
public record CheckingParser(TableEnvironmentInternal environment) implements Parser {
  /** The same environment, for callers that ask it for its parser. */
  public static TableEnvironmentInternal in(TableEnvironmentInternal environment) {
    return (TableEnvironmentInternal)
        Proxy.newProxyInstance(
            TableEnvironmentInternal.class.getClassLoader(),
            new Class<?>[] {TableEnvironmentInternal.class},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals("getParser")
                    ? new CheckingParser(environment)
                    : method.invoke(environment, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }

  @Override
  public List<Operation> parse(String statement) {
    return parseWithBestDelete(statement).stream()
        .map(new TimeChecks(environment.getCatalogManager(), FirnTableFactory.IDENTIFIER)::addTo)
        .toList();
  }

  @Override
  public UnresolvedIdentifier parseIdentifier(String identifier) {
    return environment.getParser().parseIdentifier(identifier);
  }

  @Override
  public ResolvedExpression parseSqlExpression(
      String expression, RowType input, @Nullable LogicalType output) {
    return environment.getParser().parseSqlExpression(expression, input, output);
  }

  @Override
  public String[] getCompletionHints(String statement, int position) {
    return environment.getParser().getCompletionHints(statement, position);
  }

  /** See {@link DeletePushDown} for the crash. Parsing changes nothing, so it can be repeated. */
  private List<Operation> parseWithBestDelete(String statement) {
    TableConfig settings = environment.getConfig();
    if (settings.getOptional(DeletePushDown.ENABLED).isPresent()) {
      return environment.getParser().parse(statement);
    }
    try {
      settings.set(DeletePushDown.ENABLED, true);
      return environment.getParser().parse(statement);
    } catch (RuntimeException e) {
      if (!e.getClass().getName().equals("scala.MatchError")) {
        throw e;
      }
      settings.set(DeletePushDown.ENABLED, false);
      return environment.getParser().parse(statement);
    } finally {
      settings.getConfiguration().removeConfig(DeletePushDown.ENABLED);
    }
  }
}
