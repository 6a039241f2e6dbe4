package dev.firn.internal.benchmarks;

import java.util.Arrays;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.Preconditions;

/** Rows that were made beforehand, and are fed to a job in this JVM at almost no cost. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Dataset(Shape shape, RowData[] rows) {
  private static volatile RowData[] replayed = {};

  /** Subtasks take rows in turns, as they would from the partitions of a topic. */
  DataStream<RowData> stream(StreamExecutionEnvironment env) {
    int subtasks = env.getParallelism();
    int each = rows.length / subtasks;
    Preconditions.checkArgument(
        each * subtasks == rows.length, "The rows do not divide among the subtasks");
    replayed = rows;
    return env.fromSequence(0, rows.length - 1L)
        .map(
            index -> replayed[index.intValue() % each * subtasks + index.intValue() / each],
            InternalTypeInfo.of(shape.rowType()));
  }

  /** Or the collector would keep marking them, at the cost of whatever is measured next. */
  void release() {
    Arrays.fill(rows, null);
  }
}
