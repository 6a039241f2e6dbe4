package dev.firn.internal.data.format.orc;

import static dev.firn.internal.table.schema.PrimitiveType.BOOLEAN;
import static dev.firn.internal.table.schema.PrimitiveType.DATE;
import static dev.firn.internal.table.schema.PrimitiveType.DOUBLE;
import static dev.firn.internal.table.schema.PrimitiveType.INT;
import static dev.firn.internal.table.schema.PrimitiveType.STRING;
import static dev.firn.internal.table.schema.PrimitiveType.TIMESTAMP;
import static dev.firn.internal.table.schema.PrimitiveType.TIMESTAMPTZ;
import static dev.firn.internal.table.schema.PrimitiveType.decimal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.data.adopt.AdoptionFuzzer;
import dev.firn.internal.data.format.BatchReader;
import dev.firn.internal.data.format.RowSelection;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.expression.ColumnRange;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.Predicate;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.testing.OrcFiles;
import dev.firn.testing.fuzz.Fuzzer;
import dev.firn.testing.fuzz.OrcMutator;
import dev.firn.testing.fuzz.ReplacedFile;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.orc.OrcProto;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which stripes are decoded. That a filter's result stays right is a property test. */
class OrcStripesTest {
  private static final int STRIPE_ROWS = 700;

  private HiveFile file;
  private Path path;

  @BeforeEach
  void write(@TempDir Path directory) throws IOException {
    path = directory.resolve("000000_0");
    OrcFiles.write(
        path,
        "struct<a:int,b:string,c:double,d:decimal(9,1),e:date,f:timestamp with local time zone,g:boolean>",
        options -> {},
        IntStream.range(0, 3)
            .mapToObj(
                stripe ->
                    IntStream.range(stripe * STRIPE_ROWS, (stripe + 1) * STRIPE_ROWS)
                        .mapToObj(OrcStripesTest::row)
                        .toList())
            .toList());
    file = HiveFile.of(path, INT, STRING, DOUBLE, decimal(9, 1), DATE, TIMESTAMPTZ, BOOLEAN);
  }

  /** The second stripe's doubles start with a NaN, and the third stripe has no text. */
  private static List<?> row(int id) {
    return Arrays.asList(
        id,
        id >= 2 * STRIPE_ROWS ? null : "w" + (10_000 + id),
        id == STRIPE_ROWS ? Double.NaN : id,
        BigDecimal.valueOf(id, 1),
        id,
        Timestamp.from(Instant.ofEpochSecond(id * 60L, 999)),
        id == 5);
  }

  private String stripes(String filter) throws IOException {
    return file.rows(filter).stream()
        .map(row -> String.valueOf((Integer) row.get(0) / STRIPE_ROWS))
        .distinct()
        .collect(Collectors.joining());
  }

  @Test
  void onlyTheStripesThatMayPassAreDecoded() throws IOException {
    assertThat(stripes("a = 700")).isEqualTo("1");
    assertThat(stripes("a < 0")).isEmpty();
    assertThat(stripes("a = 699 OR b IS NULL")).isEqualTo("02");
    assertThat(stripes("b > 'w10699'")).isEqualTo("1");
    assertThat(stripes("c = 1500")).isEqualTo("12");
    assertThat(stripes("d >= 140")).isEqualTo("2");
    assertThat(stripes("e < '1970-02-01'")).isEqualTo("0");
    assertThat(stripes("f = '1970-01-01T11:40:00Z'")).isEqualTo("1");
    assertThat(stripes("g = true")).isEqualTo("0");
  }

  @Test
  void boundsThatOldWritersGotWrongPruneNothing() throws IOException {
    OrcFiles.edit(path, script -> script.setWriterVersion(6), footer -> {});
    assertThat(stripes("d >= 140")).isEqualTo("012");
    assertThat(stripes("a = 700")).isEqualTo("1");

    OrcFiles.edit(path, OrcProto.PostScript.Builder::clearWriterVersion, footer -> {});
    assertThat(stripes("b > 'w10699'")).isEqualTo("01");
  }

  @Test
  void statisticsThatCountNothingOrAreInAnUnknownZoneProveNothing() throws IOException {
    OrcFiles.write(path, "struct<a:int,b:timestamp>", List.of(1, new Timestamp(0)));
    OrcFiles.edit(
        path,
        script -> {},
        footer -> {
          footer.getStatisticsBuilder(1).setNumberOfValues(0);
          footer
              .getStatisticsBuilder(2)
              .getTimestampStatisticsBuilder()
              .clear()
              .setMinimum(0)
              .setMaximum(0);
        });

    assertThat(HiveFile.of(path, INT, TIMESTAMP).facts().ranges())
        .isEqualTo(
            Map.of(1, ColumnRange.UNKNOWN, 2, new ColumnRange(false, false, true, null, null)));
  }

  @Test
  void slicesShareNoRowAndResumeWithinAStripe() throws IOException {
    List<List<?>> all = file.rows();
    long size = Files.size(path);
    List<List<List<?>>> parts = new ArrayList<>();
    for (long start = 0; start < size; start += size / 7) {
      parts.add(
          file.rows(
              Expression.Constant.TRUE, new Slice(start, start + size / 7, 833), RowSelection.ALL));
    }

    assertThat(parts).filteredOn(part -> !part.isEmpty()).hasSize(2);
    assertThat(parts.stream().flatMap(List::stream).toList())
        .isEqualTo(all.subList(833, 3 * STRIPE_ROWS));
  }

  @Test
  void aReadByPositionPassesOverMostOtherRows() throws IOException {
    assertThat(
            file.rows(
                Expression.Constant.TRUE,
                Slice.WHOLE,
                from -> from <= 650 ? 650 : from <= 1_500 ? 1_500 : Long.MAX_VALUE))
        .extracting(row -> (Integer) row.get(0))
        .contains(650, 1_500)
        .hasSizeLessThan(10);
  }

  @Test
  void survivesFuzzingWithListsOfWhichNoFieldIsRead() throws IOException {
    OrcFiles.write(
        path,
        "struct<a:array<struct<x:string>>,b:array<struct<x:int>>,c:decimal(30,2),d:timestamp>",
        IntStream.range(0, 40)
            .mapToObj(
                i ->
                    List.of(
                        Collections.nCopies(i % 5, List.of("s" + i % 3)),
                        Collections.nCopies(i % 3, List.of(i)),
                        BigDecimal.valueOf(i * 31L, 2),
                        new Timestamp(i * 1_001L)))
            .toArray(List<?>[]::new));
    StructType struct =
        StructType.of(
            Field.optional(
                1, "a", ListType.of(5, StructType.of(Field.optional(6, "x", STRING)), false)),
            Field.optional(
                2, "b", ListType.of(7, StructType.of(Field.optional(8, "y", INT)), false)),
            Field.optional(3, "c", decimal(30, 2)),
            Field.optional(4, "d", TIMESTAMP));
    StructType stored =
        new StructType(
            List.of(
                struct.fields().get(0),
                Field.optional(
                    2, "b", ListType.of(7, StructType.of(Field.required(8, "x", INT)), false)),
                struct.fields().get(2),
                struct.fields().get(3)));
    DataFile entry =
        new DataFile(
            path.toString(),
            DataFile.ORC,
            0,
            Partition.of(),
            40,
            0,
            Map.of(),
            List.of(),
            null,
            null);
    Expression filter = Predicate.of(3, Predicate.Operator.GT, new BigDecimal("1.00"));

    new Fuzzer<>("Hive's ORC", Files.readAllBytes(path), OrcMutator::mutate)
        .decoder(
            bytes -> {
              List<Object> rows = new ArrayList<>();
              StructVector batch = new StructVector(struct.fields());
              try (BatchReader reader =
                  new DataFileReaders(
                          new ReplacedFile(entry.location(), bytes),
                          NameMapping.NONE.covering(struct))
                      .open(entry, struct, Map.of(), filter, Slice.WHOLE)) {
                while (reader.next(batch)) {
                  IntStream.range(0, batch.size())
                      .forEach(row -> rows.add(BoxedValues.get(batch, struct, row)));
                }
              }
              return rows;
            })
        .errorsName("Cannot read " + path)
        .run(300);
    AdoptionFuzzer.of(
            "adopted ORC",
            path,
            Schema.of(stored.fields().toArray(Field[]::new)),
            OrcMutator::mutate,
            path.getParent())
        .run(300);
  }
}
