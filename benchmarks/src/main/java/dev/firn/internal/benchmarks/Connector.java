package dev.firn.internal.benchmarks;

import dev.firn.sink.FirnSink;
import dev.firn.source.FirnSource;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.flink.sink.IcebergSink;
import org.apache.iceberg.flink.source.IcebergSource;
import org.apache.iceberg.flink.source.StreamingStartingStrategy;

/** The two that every benchmark compares, each with its default options. */
enum Connector {
  FIRN,
  ICEBERG;

  /** Short, so that it hardly matters when a commit falls between two looks. */
  private static final Duration MONITOR_INTERVAL = Duration.ofMillis(100);

  void write(DataStream<RowData> rows, Target table) {
    if (this == FIRN) {
      rows.sinkTo(FirnSink.forRowData(table.firn()).build());
    } else {
      IcebergSink.forRowData(rows).tableLoader(table.iceberg()).append();
    }
  }

  DataStream<RowData> read(
      StreamExecutionEnvironment env, Target table, RowType type, boolean streaming) {
    Source<RowData, ?, ?> source;
    if (this == FIRN) {
      FirnSource.Builder<RowData> builder = FirnSource.forRowData(table.firn());
      source =
          (streaming ? builder.streaming(true).monitorInterval(MONITOR_INTERVAL) : builder).build();
    } else {
      IcebergSource.Builder<RowData> builder =
          IcebergSource.forRowData().tableLoader(table.iceberg());
      source =
          (streaming
                  ? builder
                      .streaming(true)
                      .monitorInterval(MONITOR_INTERVAL)
                      .streamingStartingStrategy(
                          StreamingStartingStrategy.INCREMENTAL_FROM_EARLIEST_SNAPSHOT)
                  : builder)
              .build();
    }
    return env.fromSource(
        source, WatermarkStrategy.noWatermarks(), name(), InternalTypeInfo.of(type));
  }
}
