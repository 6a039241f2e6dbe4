package dev.firn.internal.sql.differential;

import dev.firn.internal.sql.CheckingParser;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.InputGroup;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.runtime.typeutils.ExternalTypeInfo;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.types.utils.TypeConversions;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

/** Flink with a Firn catalog. It puts as many scenarios into one job as SQL allows. */
final class Lake {
  /** Planning literals is slow, so the rows of the other seeds come from a stream. */
  private static final int SEEDS_PER_LITERAL_INSERT = 8;

  /** What a query found: a table's rows as DuckDB's literals, or the ids that pass a filter. */
  record Query(long seed, int filter) {
    static final int ALL_ROWS = -1;
  }

  /** Writes a row as a literal of DuckDB's. */
  public static final class AsLiteral extends ScalarFunction {
    public String eval(@DataTypeHint(inputGroup = InputGroup.ANY) Object... values) {
      return Literals.duck(Row.of(values));
    }
  }

  private final StreamExecutionEnvironment streams;
  private final StreamTableEnvironment tables;

  Lake(Path warehouse) {
    Configuration settings =
        Configuration.fromMap(
            Map.of(
                "execution.runtime-mode", "batch",
                "table.generated-code.max-length", "30000",
                "table.local-time-zone", "GMT" + Values.ZONE,
                "table.exec.resource.default-parallelism", "1"));
    streams = StreamExecutionEnvironment.getExecutionEnvironment(settings).setParallelism(1);
    tables =
        StreamTableEnvironment.create(
            streams, EnvironmentSettings.newInstance().withConfiguration(settings).build());
    // Flink's planner breaks one of Calcite's assertions, which Maven leaves off but -ea does not.
    ((TableEnvironmentImpl) tables)
        .getPlanner()
        .getClass()
        .getClassLoader()
        .setPackageAssertionStatus("org.apache.calcite", false);
    tables.createTemporarySystemFunction("as_literal", AsLiteral.class);
    tables.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'firn', 'warehouse' = '" + warehouse + "')");
    tables.useCatalog("lake");
  }

  void fill(List<Scenario> scenarios) throws InterruptedException, ExecutionException {
    scenarios.forEach(scenario -> tables.executeSql(scenario.create().flink()));
    for (int i = 0; i < Scenario.INSERTS; i++) {
      StatementSet inserts = tables.createStatementSet();
      for (Scenario scenario : scenarios) {
        if (scenario.seed() % SEEDS_PER_LITERAL_INSERT == 0) {
          inserts.addInsertSql(scenario.insert(i).flink());
        } else {
          ExternalTypeInfo<Row> type =
              ExternalTypeInfo.of(
                  TypeConversions.fromLogicalToDataType(
                      LogicalTypeParser.parse(
                          scenario.row().loose(), Lake.class.getClassLoader())));
          inserts.addInsert(
              scenario.table(),
              tables.fromDataStream(streams.fromData(scenario.inserts().get(i), type)));
        }
      }
      inserts.execute().await();
    }
  }

  /**
   * Starts an UPDATE or a DELETE as {@code firn sql} does, and returns what waits for its failure,
   * if any.
   */
  Supplier<Optional<Throwable>> start(Text change) {
    try {
      TableEnvironmentInternal session = (TableEnvironmentInternal) tables;
      return session
              .executeInternal(new CheckingParser(session).parse(change.flink()).get(0))
              .getJobClient()
              .map(JobClient::getJobExecutionResult)
              .orElse(CompletableFuture.completedFuture(null))
              .handle((unused, failure) -> Optional.ofNullable(failure))
          ::join;
    } catch (RuntimeException e) {
      return () -> Optional.of(e);
    }
  }

  /** Leaves out the queries that find nothing. */
  Map<Query, List<String>> read(List<Scenario> scenarios) {
    List<String> queries = new ArrayList<>();
    for (Scenario scenario : scenarios) {
      queries.add(
          select(scenario, Query.ALL_ROWS, "as_literal(" + scenario.columns(i -> "f" + i) + ")"));
      for (int i = 0; i < scenario.filters().size(); i++) {
        queries.add(
            select(scenario, i, "CAST(f0 AS STRING)")
                + " WHERE "
                + scenario.filters().get(i).flink());
      }
    }
    Map<Query, List<String>> found = new HashMap<>();
    for (Row row :
        CollectionUtil.iteratorToList(
            tables.executeSql(String.join(" UNION ALL ", queries)).collect())) {
      found
          .computeIfAbsent(
              new Query(row.getFieldAs(0), row.getFieldAs(1)), unused -> new ArrayList<>())
          .add(row.getFieldAs(2));
    }
    return found;
  }

  private static String select(Scenario scenario, int filter, String value) {
    return "SELECT CAST("
        + scenario.seed()
        + " AS BIGINT), "
        + filter
        + ", "
        + value
        + " FROM "
        + scenario.table();
  }
}
