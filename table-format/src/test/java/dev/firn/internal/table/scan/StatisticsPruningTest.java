package dev.firn.internal.table.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.TestTables;
import dev.firn.internal.table.expression.FilterParser;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.local.LocalStorage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Entries are ruled out before they are decoded. Apache Iceberg writes them, and judges. */
class StatisticsPruningTest {
  private static final Map<String, Expression> FILTERS =
      Map.of(
          "id = 500", Expressions.equal("id", 500L),
          "id < 30 OR id > 990",
              Expressions.or(Expressions.lessThan("id", 30L), Expressions.greaterThan("id", 990L)),
          "name IS NULL", Expressions.isNull("name"),
          "name IS NOT NULL", Expressions.notNull("name"),
          "name >= 'x' AND id >= 500",
              Expressions.and(
                  Expressions.greaterThanOrEqual("name", "x"),
                  Expressions.greaterThanOrEqual("id", 500L)));

  @TempDir Path path;

  /** Some statistics are missing, and some names are all null. */
  private static Metrics metrics(Random random) {
    long rows = random.nextInt(1, 1_000);
    long nulls = List.of(0L, rows / 2, rows).get(random.nextInt(3));
    long id = random.nextInt(1_000);
    Map<Integer, ByteBuffer> lower = new HashMap<>();
    Map<Integer, ByteBuffer> upper = new HashMap<>();
    if (random.nextInt(20) > 0) {
      lower.put(1, Conversions.toByteBuffer(Types.LongType.get(), id));
      upper.put(1, Conversions.toByteBuffer(Types.LongType.get(), id + 20));
    }
    if (nulls < rows) {
      String name = Character.toString(random.nextInt('a', 'z'));
      lower.put(3, Conversions.toByteBuffer(Types.StringType.get(), name));
      upper.put(3, Conversions.toByteBuffer(Types.StringType.get(), name + "z".repeat(200)));
    }
    return random.nextInt(20) == 0
        ? new Metrics(rows, null, null, null, null)
        : new Metrics(
            rows, null, Map.of(1, rows, 3, rows), Map.of(1, 0L, 3, nulls), null, lower, upper);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "uncompressed"})
  void theSameFilesAreFoundWithTheirPositionsAndRowIds(String codec) throws IOException {
    TestTables.create(
        path, Map.of("format-version", "3", "write.manifest.compression-codec", codec));
    org.apache.iceberg.Table iceberg = TestTables.inIceberg(path);
    AppendFiles append = iceberg.newAppend();
    Random random = new Random(1);
    for (int i = 0; i < 800; i++) {
      append.appendFile(
          DataFiles.builder(iceberg.spec())
              .withPath("/" + i + ".parquet")
              .withPartitionPath("ts_day=1970-01-01")
              .withFileSizeInBytes(1)
              .withMetrics(metrics(random))
              .build());
    }
    append.commit();
    Table table = TestTables.open(path, new LocalStorage());
    Schema schema = table.metadata().schema();

    for (Map.Entry<String, Expression> filter : FILTERS.entrySet()) {
      List<String> expected = new ArrayList<>();
      try (var tasks = iceberg.newScan().filter(filter.getValue()).planFiles()) {
        for (var task : tasks) {
          if (task.file().pos() >= 100) {
            expected.add(task.file().pos() + task.file().location() + task.file().firstRowId());
          }
        }
      }
      List<String> found = new ArrayList<>();
      new Scan(
              table.storage(),
              table.metadata(),
              schema,
              FilterParser.parse(filter.getKey(), schema))
          .contents(table.metadata().history().current().orElseThrow())
          .entries(0, 100)
          .forEachRemaining(
              entry ->
                  found.add(
                      entry.position()
                          + entry.task().file().location()
                          + entry.task().firstRowId()));

      assertThat(found).as(filter.getKey()).hasSizeBetween(1, 600).isEqualTo(expected);
    }
  }
}
