package dev.firn.internal.ingest.write;

import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.ledger.Tables;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is fixed about the job when its graph is built.
 *
 * @param sink for the table as it was then
 * @param idleTimeout after which a log without records no longer holds the watermark back; null for
 *     a job that records no watermark
 */
public record IngestPlan(
    Tables tables,
    SinkPlan sink,
    Map<String, String> sinkOptions,
    Decoding decoding,
    boolean evolves,
    @Nullable Duration idleTimeout)
    implements Serializable {
  /** For a later version of the table. */
  SinkPlan sinkFor(TableMetadata table) {
    return new SinkOptions(sinkOptions).plan(tables.address(), table, table.schema());
  }
}
