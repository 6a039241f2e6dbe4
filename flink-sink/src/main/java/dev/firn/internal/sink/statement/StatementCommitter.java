package dev.firn.internal.sink.statement;

import dev.firn.FirnException;
import dev.firn.internal.data.statement.RowDelta;
import dev.firn.internal.data.statement.StatementOutput;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.sink.plan.MissingTable;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.commit.ExpiredAttemptException;
import dev.firn.internal.table.metadata.MetadataFileNames;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/**
 * Commits a statement. Its job has no checkpoints, so Flink passes all the results in one call.
 *
 * @param isFirstAttempt if false, an earlier attempt may have committed the same files
 */
record StatementCommitter(StatementSink sink, boolean isFirstAttempt)
    implements Committer<StatementResult> {
  /**
   * For merging an overwrite's partial rows. Flink tells a committer nothing of its TaskManager.
   */
  private static final WriteResources RESOURCES =
      new WriteResources(
          () -> 64 << 20,
          Path.of(System.getProperty("java.io.tmpdir")),
          WriteResources.DEFAULT_MAX_SPILL_BYTES);

  @Override
  public void commit(Collection<CommitRequest<StatementResult>> requests) throws IOException {
    List<StatementResult> results = requests.stream().map(CommitRequest::getCommittable).toList();
    List<Integer> ends =
        results.stream().map(StatementResult::writers).filter(writers -> writers > 0).toList();
    if (ends.isEmpty() || ends.size() != ends.get(0)) {
      throw new IllegalStateException(
          "Only "
              + ends.size()
              + " writers have finished, and a statement commits all its rows or none");
    }
    StatementOutput output =
        StatementOutput.merge(results.stream().map(StatementResult::output).toList());
    try {
      if (sink.isMerge()
          && output.countPositions()
              < results.stream().mapToLong(result -> result.output().countPositions()).sum()) {
        throw StatementSink.matchedTwice();
      }
      StatementSink.NewRows rows = sink.rows;
      if (rows != null && rows.plan().missing() != null) {
        commitToNewTable(
            rows.plan().missing().load(rows.plan(), MissingTable.IfMissing.REFUSE), output);
      } else {
        RowDelta.commit(
            sink.table.open().requireUuid(sink.tableUuid), sink.statement(), output, RESOURCES);
      }
    } catch (CommitUnknownException e) {
      throw e.getCause() instanceof ExpiredAttemptException ? new SuppressRestartsException(e) : e;
    } catch (FirnException refusal) {
      if (isFirstAttempt) {
        sink.table.storage().deleteQuietly(output.locations());
      }
      throw new SuppressRestartsException(refusal);
    }
  }

  @Override
  public void close() {}

  /**
   * The writers have created the table. The mark in their files' names shows whether it is still
   * the same one.
   */
  private void commitToNewTable(TableMetadata created, StatementOutput output) throws IOException {
    String mark = MetadataFileNames.tableMark(created.uuid());
    if (!output.locations().stream()
        .allMatch(file -> DataFileNames.parse(file).orElseThrow().tableMark().equals(mark))) {
      throw new FirnException(
          "The table " + sink.table + " has been replaced by another while the statement ran");
    }
    RowDelta.commit(
        sink.table.open().requireUuid(created.uuid()),
        sink.statement().forNewTable(created),
        output,
        RESOURCES);
  }
}
