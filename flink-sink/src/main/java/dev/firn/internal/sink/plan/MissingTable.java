package dev.firn.internal.sink.plan;

import dev.firn.FirnException;
import dev.firn.internal.flink.types.Declaration;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.CatalogOptions;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.retry.Backoff;
import dev.firn.internal.table.retry.RetryPolicy;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.runtime.execution.SuppressRestartsException;

/**
 * A table that did not exist when its sink was planned. Planning must change nothing, so the job's
 * graph is built for a draft, and every task plans again when it starts, for the real table.
 *
 * <p>Any task may be the one that creates the table, and so may another job. Tasks also start at
 * different times, and again after a failure. They all plan for the first schema and spec that fit
 * the declaration, and so agree even if the table is altered in between.
 *
 * @param options those of the sink
 */
public record MissingTable(
    TableAddress address, Declaration declaration, Map<String, String> options)
    implements Serializable {
  /** What a task does if the table is still missing when it starts. */
  public enum IfMissing {
    CREATE,
    /** Waits until the committer has created the table, or has failed the job. */
    WAIT,
    /** The task's state belongs to a table, which must have been dropped. */
    REFUSE
  }

  public MissingTable {
    options = Map.copyOf(options);
  }

  /** The table as it would be created. Its UUID is made up, and a server may choose other ids. */
  public TableMetadata draft() throws IOException {
    Layout layout = declaration.newLayout(address);
    TableProperties properties = new TableProperties(declaration.properties());
    // Only the server knows the location, and staging a table there would create its namespace.
    return address.catalog().kind() == CatalogOptions.Kind.REST
        ? TableMetadata.create("", layout, properties)
        : address.catalog().connect().stage(address.name(), layout, properties);
  }

  public SinkPlan plan(TableMetadata draft) {
    return new SinkOptions(options).plan(address, draft, draft.schema()).awaiting(this);
  }

  /** The plan for the real table, in the place of the one for the draft. */
  SinkPlan planAgain(SinkPlan draft, IfMissing ifMissing) throws IOException {
    TableMetadata table = load(draft, ifMissing);
    return new SinkOptions(options).plan(address, table, table.schema()).ownedBy(draft.ownerId());
  }

  /** The real table, with the schema and spec that this job writes as its current ones. */
  public TableMetadata load(SinkPlan draft, IfMissing ifMissing) throws IOException {
    RetryPolicy retries = draft.commit().retryPolicy();
    Table table =
        new Backoff(
                ifMissing == IfMissing.WAIT ? retries.withoutLimitOnRetries() : retries, () -> {})
            .retry("opening " + address, () -> open(ifMissing));
    try {
      // A restored job skips this check: like a running one, it goes on if the table has been
      // altered.
      if (ifMissing == IfMissing.CREATE) {
        declaration.check(table.metadata(), Declaration.Use.WRITE);
      }
      table.checkWritableBySink();
      TableMetadata first = declaration.firstMatch(table.metadata());
      new Declaration(
              declaration.columns(), declaration.partitioning(), Map.of(), declaration.primaryKey())
          .check(first, Declaration.Use.WRITE);
      checkFitsGraph(draft.target().schema(), first.schema());
      return first;
    } catch (FirnException e) {
      throw new SuppressRestartsException(e);
    }
  }

  private Table open(IfMissing ifMissing) throws IOException {
    Optional<Table> found = address.find();
    if (found.isPresent()) {
      return found.get();
    }
    return switch (ifMissing) {
      case CREATE -> declaration.create(address);
      case WAIT -> throw new IOException("the sink's committer has not created the table yet");
      case REFUSE ->
          throw new SuppressRestartsException(
              new FirnException(
                  "The table "
                      + address
                      + " has been dropped since this job wrote to it. To fill a new table, start the job without its state, or give the sink another uid and allow non-restored state"));
    };
  }

  /** A declaration leaves the key and some types open, but the job's graph depends on them. */
  private void checkFitsGraph(Schema draft, Schema real) {
    boolean fits = draft.identifierFieldIds().isEmpty() == real.identifierFieldIds().isEmpty();
    for (Column column : draft.columns()) {
      fits &=
          !(column.type() instanceof PrimitiveType)
              || column.type().equals(real.resolve(column.path()).type());
    }
    if (!fits) {
      throw new FirnException(
          "Since this job was planned, another writer has created "
              + address
              + " with another primary key or other types. Run the job again");
    }
  }
}
