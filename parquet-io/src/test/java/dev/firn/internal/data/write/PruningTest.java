package dev.firn.internal.data.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.data.format.BatchReader;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.FilterParser;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How much of a file is decoded for a filter. That the result stays right is a property test. */
class PruningTest {
  private static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.optional(2, "word", PrimitiveType.STRING),
          Field.optional(3, "score", PrimitiveType.DOUBLE),
          Field.optional(4, "tags", ListType.of(5, PrimitiveType.LONG, true)));
  private static final Map<String, String> SMALL_PARTS =
      Map.of(
          "write.parquet.page-row-limit",
          "100",
          "write.parquet.row-group-size-bytes",
          "10000",
          "write.parquet.bloom-filter-enabled.column.word",
          "true",
          "write.parquet.bloom-filter-max-bytes",
          "16384");

  /** The words are in no order, so that only a Bloom filter can rule them out. */
  private static final List<List<?>> ROWS =
      LongStream.range(0, 10_000)
          .<List<?>>mapToObj(
              id ->
                  Arrays.asList(
                      id,
                      "w" + id * 7_919 % 10_000 * 2,
                      id >= 9_950 ? null : id / 2.0,
                      List.of(id, -id)))
          .toList();

  @TempDir Path path;

  private List<List<?>> decoded(String filter) throws IOException {
    Table table = TableAddress.of(path.toString()).open();
    List<List<?>> rows = new ArrayList<>();
    new Scan(table.storage(), table.metadata(), SCHEMA, Expression.Constant.TRUE)
        .contents(table.metadata().history().current().orElseThrow())
        .forEach(
            task -> {
              try (BatchReader reader =
                  new DataFileReaders(table.storage(), NameMapping.NONE)
                      .open(
                          task.file(),
                          SCHEMA.struct(),
                          Map.of(),
                          FilterParser.parse(filter, SCHEMA),
                          Slice.WHOLE)) {
                return rows.addAll(Tables.drain(reader, SCHEMA.struct()));
              }
            });
    return rows;
  }

  @ParameterizedTest
  @ValueSource(strings = {"firn", "v1", "v2"})
  void onlyThePagesThatMayPassAreDecoded(String writer) throws IOException {
    Map<String, String> properties = new HashMap<>(SMALL_PARTS);
    if (writer.equals("firn")) {
      Tables.append(Tables.create(path, SCHEMA, "", properties), ROWS);
    } else {
      properties.put("write.parquet.page-version", writer);
      ApacheIceberg.append(
          ApacheIceberg.create(path, SCHEMA, PartitionSpec.UNPARTITIONED, properties), ROWS);
    }

    assertThat(decoded("id = 7777")).hasSizeBetween(1, 100).contains(ROWS.get(7_777));
    assertThat(decoded("id = 5 OR score > 4900 AND score < 4901"))
        .hasSizeBetween(2, 300)
        .contains(ROWS.get(5), ROWS.get(9_801));
    assertThat(decoded("score IS NULL"))
        .hasSizeBetween(50, 200)
        .containsAll(ROWS.subList(9_950, 10_000));
    assertThat(decoded("id < 0")).isEmpty();
  }

  @Test
  void aBloomFilterRulesOutRowGroups() throws IOException {
    ApacheIceberg.append(
        ApacheIceberg.create(path, SCHEMA, PartitionSpec.UNPARTITIONED, SMALL_PARTS), ROWS);

    assertThat(decoded("word IN ('w5001', 'w5003')")).isEmpty();
    assertThat(decoded("word = '" + ROWS.get(4_321).get(1) + "'"))
        .hasSizeLessThan(3_000)
        .contains(ROWS.get(4_321));
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "avro"})
  void aLargeFileIsReadInSlicesThatShareNoRow(String format) throws IOException {
    Map<String, String> properties = new HashMap<>(SMALL_PARTS);
    properties.put("write.format.default", format);
    properties.put("write.avro.compression-codec", "uncompressed");
    ApacheIceberg.append(
        ApacheIceberg.create(path, SCHEMA, PartitionSpec.UNPARTITIONED, properties), ROWS);
    Table table = TableAddress.of(path.toString()).open();
    DataFile file = Scan.currentFiles(table).get(0);

    List<List<List<?>>> parts = new ArrayList<>();
    for (Slice slice : Slice.of(file, 10_000)) {
      try (BatchReader reader =
          new DataFileReaders(table.storage(), NameMapping.NONE)
              .open(file, SCHEMA.struct(), Map.of(), Expression.Constant.TRUE, slice.from(1_234))) {
        parts.add(Tables.drain(reader, SCHEMA.struct()));
      }
    }

    assertThat(parts).filteredOn(part -> !part.isEmpty()).hasSizeGreaterThan(2);
    assertThat(parts.stream().flatMap(List::stream).toList())
        .isEqualTo(ROWS.subList(1_234, 10_000));
  }
}
