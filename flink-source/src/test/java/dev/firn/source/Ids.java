package dev.firn.source;

import static org.awaitility.Awaitility.await;

import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Table;

/** A table of ids that Apache Iceberg writes, and reads of it through the source. */
final class Ids {
  static final Schema SCHEMA = Schema.of(Field.required(1, "id", PrimitiveType.LONG));

  final Path path;
  final Table table;

  Ids(Path path) {
    this.path = path;
    table = ApacheIceberg.create(path, SCHEMA, PartitionSpec.UNPARTITIONED, Map.of());
  }

  static List<Long> range(long from, long to) {
    return LongStream.range(from, to).boxed().toList();
  }

  static List<Long> take(Iterator<Long> ids, int count) {
    return Stream.generate(ids::next).limit(count).sorted().toList();
  }

  /** Returns the snapshot, whose time is later than that of any before it. */
  org.apache.iceberg.Snapshot append(long from, long to) throws IOException {
    table.refresh();
    long last = table.currentSnapshot() == null ? 0 : table.currentSnapshot().timestampMillis();
    await().pollInterval(Duration.ofMillis(1)).until(() -> System.currentTimeMillis() > last + 1);
    ApacheIceberg.append(table, LongStream.range(from, to).mapToObj(List::of).toList());
    return table.currentSnapshot();
  }

  /** The options are keys and values in turn. */
  FirnSource.Builder<RowData> source(Object... options) {
    FirnSource.Builder<RowData> source =
        FirnSource.forRowData(FirnTable.at(path.toString())).monitorInterval(Duration.ofMillis(10));
    for (int i = 0; i < options.length; i += 2) {
      source.option((String) options[i], String.valueOf(options[i + 1]));
    }
    return source;
  }

  static DataStream<Long> ids(StreamExecutionEnvironment env, FirnSource.Builder<RowData> source) {
    return env.fromSource(source.build(), WatermarkStrategy.noWatermarks(), "table")
        .uid("table")
        .map(row -> row.getLong(0), Types.LONG);
  }

  List<Long> read(Object... options) throws Exception {
    return ids(
            StreamExecutionEnvironment.getExecutionEnvironment().setParallelism(1), source(options))
        .executeAndCollect(100_000)
        .stream()
        .sorted()
        .toList();
  }
}
