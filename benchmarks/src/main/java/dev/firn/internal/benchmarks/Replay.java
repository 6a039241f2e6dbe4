package dev.firn.internal.benchmarks;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/** Feeds rows that were generated beforehand to a job in this JVM, at almost no cost. */
final class Replay {
  private static volatile RowData[] rows = {};

  private Replay() {}

  static DataStream<RowData> stream(StreamExecutionEnvironment env, RowData[] generated) {
    rows = generated;
    return env.fromSequence(0, generated.length - 1L)
        .map(index -> rows[index.intValue()], InternalTypeInfo.of(Events.ROW_TYPE));
  }
}
