package dev.firn.internal.cli.resume;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.RichSourceFunction;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamSource;
import org.jspecify.annotations.Nullable;

/**
 * Sends the rows of a VALUES, and counts them in its state. Flink's own source has none, and after
 * a restore from a job's first checkpoint sends them all again.
 */
final class ResumableValues<T> extends RichSourceFunction<T> implements CheckpointedFunction {
  private static final long serialVersionUID = 1L;
  private static final String VALUES =
      "org.apache.flink.table.runtime.operators.values.ValuesInputFormat";

  private final GenericInputFormat<T> rows;
  private transient @Nullable ListState<Long> stored;
  private long sent;
  private volatile boolean cancelled;

  private ResumableValues(GenericInputFormat<T> rows) {
    this.rows = rows;
  }

  static void replaceFlinks(StreamGraph graph) {
    for (StreamNode node : graph.getStreamNodes()) {
      if (node.getInputFormat() instanceof GenericInputFormat<?> rows
          && rows.getClass().getName().equals(VALUES)) {
        StreamOperatorFactory<?> source =
            SimpleOperatorFactory.of(new StreamSource<>(new ResumableValues<>(rows)));
        source.setChainingStrategy(requireNonNull(node.getOperatorFactory()).getChainingStrategy());
        node.setOperatorFactory(source);
        node.setInputFormat(null);
      }
    }
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    stored =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>("sent", LongSerializer.INSTANCE));
    stored.get().forEach(count -> sent = count);
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    requireNonNull(stored).update(List.of(sent));
  }

  @Override
  public void run(SourceContext<T> context) throws IOException {
    rows.setRuntimeContext(getRuntimeContext());
    rows.open(new GenericInputSplit(0, 1));
    for (long position = 0; !cancelled && !rows.reachedEnd(); position++) {
      T row = rows.nextRecord(null);
      synchronized (context.getCheckpointLock()) {
        if (position == sent) {
          context.collect(row);
          sent++;
        }
      }
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
  }
}
