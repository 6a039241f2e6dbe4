package dev.firn.internal.data.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.data.vector.BytesVector;
import dev.firn.internal.data.vector.Utf8;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PartitionedWriterTest {
  private static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.optional(2, "ts", PrimitiveType.TIMESTAMPTZ),
          Field.optional(3, "text", PrimitiveType.STRING));

  @TempDir Path path;

  private static List<List<?>> rows(int count, int hours) {
    Random random = new Random(1);
    return LongStream.range(0, count)
        .<List<?>>mapToObj(
            id ->
                List.of(
                    id,
                    random.nextInt(hours) * Micros.PER_HOUR,
                    Long.toHexString(random.nextLong())))
        .toList();
  }

  private List<Path> filesOnDisk() throws IOException {
    try (Stream<Path> files = Files.walk(path)) {
      return files.filter(file -> file.toString().endsWith(".parquet")).toList();
    }
  }

  @Test
  void rollsFilesAtTheTargetSize() throws IOException {
    List<DataFile> files =
        Tables.append(
            Tables.create(
                path,
                SCHEMA,
                "",
                Map.of(
                    WriteTarget.TARGET_FILE_SIZE,
                    "200000",
                    "write.parquet.page-row-limit",
                    "1000")),
            rows(100_000, 1));

    assertThat(files).hasSizeGreaterThan(3);
    assertThat(files.subList(0, files.size() - 1))
        .allSatisfy(file -> assertThat(file.sizeBytes()).isBetween(200_000L, 220_000L));
    assertThat(Tables.counted(ApacheIceberg.rows(path)))
        .isEqualTo(Tables.counted(rows(100_000, 1)));
  }

  @Test
  void coldPartitionsOpenNoFileUntilTheFlush() throws IOException {
    try (PartitionedWriter writer =
        Tables.writer(Tables.create(path, SCHEMA, "hour(ts)", Map.of()), 64 << 20)) {
      Tables.write(writer, SCHEMA, rows(20_000, 200));
      assertThat(filesOnDisk()).isEmpty();

      assertThat(writer.flush())
          .hasSize(200)
          .anyMatch(
              file ->
                  file.location().matches(".*/data/ts_hour=1970-01-02-03/firn-\\w{8}-test-0-.*"));
      assertThat(writer.flush()).isEmpty();
    }
    assertThat(filesOnDisk()).hasSize(200);
  }

  @Test
  void aLonePartitionWhoseDictionariesExceedTheBudgetStaysOneFile() throws IOException {
    Schema wide =
        Schema.of(
            IntStream.rangeClosed(1, 14)
                .mapToObj(id -> Field.required(id, "c" + id, PrimitiveType.INT))
                .toArray(Field[]::new));
    try (PartitionedWriter writer =
        Tables.writer(Tables.create(path, wide, "", Map.of()), 2 << 20)) {
      Tables.write(
          writer,
          wide,
          IntStream.range(0, 200_000).mapToObj(row -> Collections.nCopies(14, row / 5)).toList());

      assertThat(writer.flush())
          .singleElement()
          .satisfies(file -> assertThat(file.splitOffsets()).hasSizeGreaterThan(2));
    }
  }

  @Test
  void closingDeletesWhatWasNotHandedOver() throws IOException {
    try (PartitionedWriter writer =
        Tables.writer(
            Tables.create(
                path,
                SCHEMA,
                "",
                Map.of(
                    WriteTarget.TARGET_FILE_SIZE,
                    "100000",
                    "write.parquet.row-group-size-bytes",
                    "10000")),
            64 << 20)) {
      Tables.write(writer, SCHEMA, rows(20_000, 1));
      assertThat(filesOnDisk()).hasSizeGreaterThan(1);
    }
    assertThat(filesOnDisk()).isEmpty();
  }

  @Test
  void partitionValuesCannotLeadOutOfTheDataDirectory() throws IOException {
    List<List<?>> rows =
        Stream.of("../../x", "/", "..", "😀".repeat(500))
            .<List<?>>map(text -> List.of(1L, 0L, text))
            .toList();
    Tables.append(Tables.create(path, SCHEMA, "text", Map.of()), rows);

    assertThat(filesOnDisk())
        .hasSize(4)
        .allSatisfy(
            file -> assertThat(file.getParent().getParent()).isEqualTo(path.resolve("data")));
    assertThat(ApacheIceberg.rows(path)).containsExactlyInAnyOrderElementsOf(rows);
  }

  @Test
  void refusesIdentityPartitionsOfFixedValues() throws IOException {
    Table table =
        Tables.create(
            path, Schema.of(Field.required(1, "hash", PrimitiveType.fixed(2))), "hash", Map.of());
    assertThatThrownBy(() -> Tables.writer(table, 1 << 20))
        .hasMessageContainingAll("column 'hash' of type fixed[2]", "Use bucket");
  }

  @Test
  void refusesATimeWhoseHourHasNoNumber() throws IOException {
    Table table = Tables.create(path, SCHEMA, "hour(ts)", Map.of());
    assertThatThrownBy(() -> Tables.append(table, List.of(List.of(1L, Long.MAX_VALUE, ""))))
        .hasMessageContainingAll("Column 'ts'", "out of range", "hour");
  }

  @Test
  void takesAsTextExactlyWhatTheJdkTakesAsUtf8() {
    Random random = new Random(7);
    int[] edges = {
      0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef,
      0xf0, 0xf4, 0xf5
    };
    for (int i = 0; i < 200_000; i++) {
      byte[] bytes = new byte[random.nextInt(5)];
      IntStream.range(0, bytes.length)
          .forEach(at -> bytes[at] = (byte) edges[random.nextInt(edges.length)]);
      BytesVector vector = new BytesVector();
      vector.append(bytes);
      boolean valid = Arrays.equals(new String(bytes, UTF_8).getBytes(UTF_8), bytes);
      if (Utf8.isValid(vector, 0, 1) != valid) {
        Assertions.fail(HexFormat.of().formatHex(bytes) + " is " + (valid ? "valid" : "invalid"));
      }
    }
  }
}
