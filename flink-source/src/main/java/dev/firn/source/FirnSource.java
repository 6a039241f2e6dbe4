package dev.firn.source;

import dev.firn.FirnException;
import dev.firn.PublicApi;
import dev.firn.internal.expression.Expression;
import dev.firn.internal.flink.FlinkTypes;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.source.ReadPlan;
import dev.firn.internal.source.TableSource;
import dev.firn.internal.table.TableAddress;
import dev.firn.table.FirnTable;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Function;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.table.data.RowData;

/**
 * Reads an Iceberg table: its current contents and then, if streaming, each append to it.
 *
 * <pre>{@code
 * env.fromSource(FirnSource.forRowData(table).streaming(true).build(), watermarks, "events");
 * }</pre>
 */
@PublicApi
public final class FirnSource {
  private FirnSource() {}

  /** Yields Flink's internal rows, with the columns that the table has when the source is built. */
  public static Builder<RowData> forRowData(FirnTable table) {
    return new Builder<>(table, TableSource::new);
  }

  /** Describes how to read the table. */
  @PublicApi
  public static final class Builder<T> {
    private final FirnTable table;
    private final Function<ReadPlan, Source<T, ?, ?>> factory;
    private boolean streaming;
    private Duration monitorInterval = ReadPlan.DEFAULT_MONITOR_INTERVAL;

    private Builder(FirnTable table, Function<ReadPlan, Source<T, ?, ?>> factory) {
      this.table = table;
      this.factory = factory;
    }

    /** Whether to follow the table for ever. By default the source ends after its contents. */
    public Builder<T> streaming(boolean follow) {
      streaming = follow;
      return this;
    }

    /** How often a streaming source looks for new snapshots; by default every second. */
    public Builder<T> monitorInterval(Duration interval) {
      monitorInterval = interval;
      return this;
    }

    /**
     * Opens the table. A bounded source reads the snapshot that is current now.
     *
     * @throws FirnException if there is no such table
     */
    public Source<T, ?, ?> build() {
      TableAddress address = TableAddress.of(table.location());
      try {
        TableMetadata metadata = address.open().metadata();
        StructType columns = metadata.schema().struct();
        return factory.apply(
            ReadPlan.of(
                address,
                metadata,
                columns,
                FlinkTypes.toRowType(columns),
                Expression.Constant.TRUE,
                streaming ? monitorInterval : null));
      } catch (IOException e) {
        throw address.cannotOpen(e);
      }
    }
  }
}
