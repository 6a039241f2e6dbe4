package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.cli.Firn;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.IcebergDeletes;
import dev.firn.testing.IcebergValues;
import dev.firn.testing.SharedData;
import java.io.File;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("e2e")
class LargeDeletesIT {
  private static final int HEAP_MEGABYTES = 48;
  private static final int KEYS = 1_500_000;

  @TempDir Path path;

  /** 128 bytes, so that all keys together are four times the heap. */
  private static String key(long number) {
    return HexFormat.of().toHexDigits(number).repeat(8);
  }

  @Test
  void deleteKeysOfSeveralTimesTheHeapAreAppliedByReadsAndByCompaction() throws Exception {
    Schema schema = Schema.of(Field.required(1, "key", PrimitiveType.STRING));
    Table table = ApacheIceberg.create(path, schema, PartitionSpec.UNPARTITIONED, Map.of());
    ApacheIceberg.append(
        table, LongStream.range(0, 15_000).mapToObj(row -> List.of(key(100 * row))).toList());
    Iterable<Record> deleted =
        () ->
            LongStream.range(0, KEYS)
                .filter(number -> number % 100_000 != 0)
                .mapToObj(
                    number ->
                        IcebergValues.toRecord(table.schema().asStruct(), List.of(key(number))))
                .iterator();
    table
        .newRowDelta()
        .addDeletes(IcebergDeletes.byEquality(table, table.spec(), null, table.schema(), deleted))
        .commit();

    String rows = inSmallHeap(Firn.class, "scan", path);
    String failures = inSmallHeap(SmallMaintenance.class, path);

    assertThat(rows.lines())
        .containsExactlyElementsOf(
            LongStream.range(0, KEYS / 100_000)
                .mapToObj(kept -> "{\"key\":\"" + key(kept * 100_000) + "\"}")
                .toList());
    assertThat(failures.strip()).isEqualTo("[]");
    table.refresh();
    assertThat(table.currentSnapshot().summary()).containsEntry("total-delete-files", "0");
    assertThat(ApacheIceberg.rows(path)).hasSize(KEYS / 100_000);
  }

  private String inSmallHeap(Class<?> main, Object... arguments) throws Exception {
    Stream<Object> java =
        Stream.of(
            Programs.java(),
            "-Xmx" + HEAP_MEGABYTES + "m",
            Programs.SHORT_LIVED,
            Programs.UNVERIFIED,
            "-XX:+ExitOnOutOfMemoryError",
            "-cp",
            Programs.classPathOfCommand()
                + File.pathSeparator
                + SharedData.projectRoot().resolve("e2e-tests/target/test-classes"),
            main.getName());
    return Programs.run(path, Map.of(), Stream.concat(java, Stream.of(arguments)).toArray())
        .successfulOutput();
  }
}
