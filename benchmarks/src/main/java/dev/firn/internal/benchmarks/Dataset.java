package dev.firn.internal.benchmarks;

import java.util.Arrays;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;

/** Rows that were made beforehand. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Dataset(Shape shape, RowData[] rows) {
  /** Subtasks take rows in turns, as they would from the partitions of a topic. */
  DataStream<RowData> stream(StreamExecutionEnvironment env) {
    return Replay.stream(env, this, null);
  }

  /**
   * The same, with checkpoints after equal shares of the rows. By the clock, a slower sink would
   * get more.
   */
  DataStream<RowData> stream(StreamExecutionEnvironment env, MiniCluster checkpointer) {
    return Replay.stream(env, this, checkpointer);
  }

  /** Or the collector would keep marking them, at the cost of whatever is measured next. */
  void release() {
    Arrays.fill(rows, null);
  }
}
