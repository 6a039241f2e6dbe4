package dev.firn.internal.ingest.write;

import dev.firn.internal.catalog.Update;
import dev.firn.internal.commit.Backoff;
import dev.firn.internal.commit.CommitLoop;
import dev.firn.internal.evolution.Evolution;
import dev.firn.internal.ingest.decode.Proposal;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.shape.Fractions;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.partition.PartitionField;
import dev.firn.internal.schema.Column;
import dev.firn.internal.schema.Schema;
import dev.firn.internal.table.Table;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes the table for messages that did not fit it. Any writer may: a change only adds and
 * widens, so it does no harm if it is made twice, or if its messages are then read again.
 */
final class Evolver {
  private static final Logger LOG = LoggerFactory.getLogger(Evolver.class);

  private final IngestPlan plan;
  private final Table table;
  private Map<Message, String> reasons = Map.of();

  Evolver(IngestPlan plan, Table table) {
    this.plan = plan;
    this.table = table;
  }

  /** Returns the table as it is now, which somebody else may have changed too. */
  TableMetadata fit(List<Message> messages) throws IOException {
    Backoff backoff = new Backoff(plan.tables().retries(), () -> {});
    if (!plan.evolves()) {
      return backoff.retry("loading " + table, table::refresh);
    }
    Schema before = table.metadata().schema();
    TableMetadata after =
        CommitLoop.commit(
            table, backoff, attempt -> attempt.redefine(changes(attempt.base(), messages)));
    warnOfFractions(before, after.schema());
    return after;
  }

  /** Why no change made room for a message of the last call, if that is known. */
  Optional<String> reason(Message message) {
    return Optional.ofNullable(reasons.get(message));
  }

  private List<Update> changes(TableMetadata base, List<Message> messages) {
    Schema schema = base.schema();
    List<String> partitionFields =
        base.layout().specs().stream()
            .flatMap(spec -> spec.fields().stream())
            .map(PartitionField::name)
            .toList();
    Proposal proposal;
    try {
      proposal = Proposal.of(plan.decoding(), schema.struct(), partitionFields, messages);
    } catch (IOException e) {
      // It has had its retries, and is no outage of the catalog.
      throw new UncheckedIOException(e.getMessage(), e);
    }
    reasons = proposal.reasons();
    return new Evolution(base)
        .schema(
            proposal.numbered(schema.struct(), base.layout().lastColumnId()),
            schema.identifierFieldIds())
        .updates();
  }

  private void warnOfFractions(Schema before, Schema after) {
    List<Column> columns = after.columns();
    for (int i = 1; i < columns.size() && !before.equals(after); i++) {
      if (Fractions.isBeside(columns.get(i - 1).field(), columns.get(i).field())
          && before.column(columns.get(i).id()).isEmpty()) {
        LOG.warn(
            "Column '{}' of {} holds whole numbers, and cannot change its type. Its fractions go into the new column '{}'",
            columns.get(i - 1).name(),
            table,
            columns.get(i).name());
      }
    }
  }
}
