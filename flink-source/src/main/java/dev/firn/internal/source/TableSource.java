package dev.firn.internal.source;

import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/** A FLIP-27 source of a table's rows. */
public final class TableSource
    implements Source<RowData, FileSplit, EnumeratorState>, ResultTypeQueryable<RowData> {
  private static final long serialVersionUID = 1L;

  private final ReadPlan plan;

  public TableSource(ReadPlan plan) {
    this.plan = plan;
  }

  @Override
  public Boundedness getBoundedness() {
    return plan.isStreaming() ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return InternalTypeInfo.of(plan.rowType());
  }

  @Override
  public SourceReader<RowData, FileSplit> createReader(SourceReaderContext context) {
    return new TableReader(plan, context);
  }

  @Override
  public SplitEnumerator<FileSplit, EnumeratorState> createEnumerator(
      SplitEnumeratorContext<FileSplit> context) {
    return restoreEnumerator(
        context, new EnumeratorState(plan.tableUuid(), Position.START, List.of()));
  }

  @Override
  public SplitEnumerator<FileSplit, EnumeratorState> restoreEnumerator(
      SplitEnumeratorContext<FileSplit> context, EnumeratorState state) {
    return new TableEnumerator(context, plan, state);
  }

  @Override
  public SimpleVersionedSerializer<FileSplit> getSplitSerializer() {
    return FileSplit.SERIALIZER;
  }

  @Override
  public SimpleVersionedSerializer<EnumeratorState> getEnumeratorCheckpointSerializer() {
    return EnumeratorState.SERIALIZER;
  }
}
