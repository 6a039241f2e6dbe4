package dev.firn.internal.cli;

import dev.firn.internal.demo.EmbeddedFlink;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.gateway.api.operation.OperationHandle;
import org.apache.flink.table.gateway.api.results.FetchOrientation;
import org.apache.flink.table.gateway.api.results.ResultSet;
import org.apache.flink.table.gateway.api.results.ResultSetImpl;
import org.apache.flink.table.gateway.api.session.SessionEnvironment;
import org.apache.flink.table.gateway.api.session.SessionHandle;
import org.apache.flink.table.gateway.rest.util.SqlGatewayRestAPIVersion;
import org.apache.flink.table.gateway.service.context.DefaultContext;
import org.apache.flink.table.gateway.service.context.SessionContext;
import org.apache.flink.table.gateway.service.result.ResultFetcher;
import org.apache.flink.table.utils.print.PrintStyle;
import org.apache.flink.table.utils.print.RowDataToStringConverter;
import org.apache.flink.util.concurrent.Executors;

/**
 * A session of Flink's SQL gateway, without its server, that prints results as the SQL client does.
 */
final class SqlSession implements AutoCloseable {
  private static final int FETCH_ROWS = 1_000;
  private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

  private final PrintWriter out;
  private final SessionContext session;

  SqlSession(PrintWriter out) {
    this.out = out;
    SessionEnvironment environment =
        SessionEnvironment.newBuilder()
            .setSessionEndpointVersion(SqlGatewayRestAPIVersion.getDefaultVersion())
            .build();
    session =
        SessionContext.create(
            new DefaultContext(EmbeddedFlink.configuration(), List.of()),
            SessionHandle.create(),
            environment,
            Executors.newDirectExecutorService());
  }

  /** Returns once the statement's job, if it has one, has ended. */
  void execute(String statement) {
    Configuration settings = session.getSessionConf();
    Configuration forced =
        new Configuration()
            .set(TableConfigOptions.TABLE_DML_SYNC, false)
            .set(DeploymentOptions.JOB_LISTENERS, List.of(SubmittedJob.class.getName()));
    // With checkpoints Flink restarts for ever by default, and a bad row would hang the script.
    if (settings.contains(CheckpointingOptions.CHECKPOINTING_INTERVAL)
        && !settings.contains(RestartStrategyOptions.RESTART_STRATEGY)) {
      forced.addAll(EmbeddedFlink.fewRestarts());
    }
    ResultFetcher fetcher =
        session
            .createOperationExecutor(forced)
            .executeStatement(OperationHandle.create(), statement);
    Optional<JobClient> job = SubmittedJob.take();
    try {
      ResultSet first = fetch(fetcher);
      if (job.isPresent() && !first.isQueryResult()) {
        job.get().getJobExecutionResult().join();
      } else if (first.getResultKind() == ResultKind.SUCCESS_WITH_CONTENT) {
        print(
            fetcher,
            first,
            first.isQueryResult()
                && settings.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.STREAMING);
      }
    } finally {
      fetcher.close();
    }
  }

  boolean isInStatementSet() {
    return session.isStatementSetState();
  }

  @Override
  public void close() {
    session.close();
  }

  /** A stream is printed as it comes, so its columns cannot be fitted to the data. */
  private void print(ResultFetcher fetcher, ResultSet first, boolean streaming) {
    ResolvedSchema schema = first.getResultSchema();
    RowDataToStringConverter converter = ((ResultSetImpl) first).getConverter();
    PrintStyle style =
        streaming
            ? PrintStyle.tableauWithTypeInferredColumnWidths(
                schema,
                converter,
                session.getSessionConf().get(TableConfigOptions.DISPLAY_MAX_COLUMN_WIDTH),
                false,
                true)
            : PrintStyle.tableauWithDataInferredColumnWidths(
                schema, converter, Integer.MAX_VALUE, false, false);
    Stream<ResultSet> pages =
        Stream.iterate(
            first,
            page -> page.getResultType() != ResultSet.ResultType.EOS && !out.checkError(),
            page -> fetch(fetcher));
    style.print(pages.flatMap(page -> page.getData().stream()).iterator(), out);
  }

  private static ResultSet fetch(ResultFetcher fetcher) {
    ResultSet page = fetcher.fetchResults(FetchOrientation.FETCH_NEXT, FETCH_ROWS);
    if (page.getData().isEmpty()) {
      LockSupport.parkNanos(POLL_INTERVAL.toNanos());
    }
    return page;
  }
}
