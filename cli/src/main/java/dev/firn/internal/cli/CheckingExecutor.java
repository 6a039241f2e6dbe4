package dev.firn.internal.cli;

import dev.firn.internal.sql.CheckingParser;
import java.util.function.BiFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.gateway.service.context.SessionContext;
import org.apache.flink.table.gateway.service.operation.OperationExecutor;
import org.apache.flink.table.resource.ResourceManager;

/** Runs statements as Flink's gateway does, but parses them with {@link CheckingParser}. */
final class CheckingExecutor extends OperationExecutor {
  CheckingExecutor(
      SessionContext session,
      BiFunction<Configuration, ClassLoader, StreamExecutionEnvironment> environments) {
    super(session, environments);
  }

  @Override
  public TableEnvironmentInternal getTableEnvironment(
      ResourceManager resources, Configuration settings) {
    return CheckingParser.in(super.getTableEnvironment(resources, settings));
  }
}
