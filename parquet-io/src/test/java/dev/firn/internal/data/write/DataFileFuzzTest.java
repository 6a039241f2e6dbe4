package dev.firn.internal.data.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.firn.internal.data.adopt.Adoption;
import dev.firn.internal.data.adopt.AdoptionFuzzer;
import dev.firn.internal.data.format.parquet.Codec;
import dev.firn.internal.data.vector.ByteSink;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.MapType;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.storage.Locations;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.fuzz.AvroMutator;
import dev.firn.testing.fuzz.ByteMutator;
import dev.firn.testing.fuzz.OrcMutator;
import dev.firn.testing.fuzz.ParquetMutator;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damaged Parquet, ORC and Avro files. */
class DataFileFuzzTest {
  private static final Schema SCHEMA =
      Schema.of(
          Field.required(1, "id", PrimitiveType.LONG),
          Field.optional(2, "kind", PrimitiveType.STRING),
          Field.optional(3, "text", PrimitiveType.STRING),
          Field.optional(4, "flag", PrimitiveType.BOOLEAN),
          Field.optional(5, "price", PrimitiveType.decimal(20, 2)),
          Field.optional(6, "time", PrimitiveType.TIMESTAMPTZ),
          Field.optional(
              7,
              "items",
              ListType.of(
                  9,
                  StructType.of(
                      Field.optional(10, "a", PrimitiveType.INT),
                      Field.optional(11, "b", PrimitiveType.DOUBLE)),
                  false)),
          Field.optional(
              8,
              "tags",
              MapType.of(
                  12,
                  PrimitiveType.STRING,
                  13,
                  ListType.of(14, PrimitiveType.DATE, false),
                  false)));
  private static final List<List<?>> ROWS =
      LongStream.range(0, 60).<List<?>>mapToObj(DataFileFuzzTest::row).toList();

  @TempDir Path path;

  private static List<?> row(long id) {
    List<?> item = Arrays.asList((int) id, id % 2 == 0 ? null : id / 3.0);
    return Arrays.asList(
        id,
        id % 7 == 0 ? null : "kind" + id % 3,
        "text" + id * id,
        id % 3 == 0,
        BigDecimal.valueOf(id * 31, 2),
        id * 1_000_001,
        id % 5 == 0 ? null : Collections.nCopies((int) id % 4, item),
        id % 6 == 0 ? Map.of() : Map.of("k" + id % 2, Collections.nCopies((int) id % 3, 19_000)));
  }

  private void writeWithIceberg(String format, String codec) throws IOException {
    ApacheIceberg.append(
        ApacheIceberg.create(
            path,
            SCHEMA,
            PartitionSpec.UNPARTITIONED,
            Map.of(
                "write.format.default", format, "write." + format + ".compression-codec", codec)),
        ROWS);
    assertThat(Tables.read(path)).isEqualTo(ROWS);
  }

  private Path writeWithoutChecksums(
      WriterVersion version, boolean dictionary, CompressionCodecName codec) throws IOException {
    DataFile written = Tables.append(Tables.create(path, SCHEMA, "", Map.of()), ROWS).get(0);
    Path file = Locations.toPath(written.location());
    ParquetAvro.rewriteWithoutChecksums(file, version, dictionary, codec);
    assertThat(Tables.read(path)).isEqualTo(ROWS);
    return file;
  }

  @ParameterizedTest
  @ValueSource(strings = {"zstd", "snappy", "uncompressed"})
  void firnsOwnFilesNeverYieldWrongRows(String codec) throws IOException {
    Map<String, String> properties =
        Map.of("write.parquet.compression-codec", codec, "write.parquet.page-row-limit", "25");
    Tables.append(Tables.create(path, SCHEMA, "", properties), ROWS);

    DataFileFuzzer.of("Firn's Parquet, " + codec, path, ByteMutator::mutate).checksummed().run(50);
  }

  /** Between them, the uncompressed files have every encoding that parquet-java writes. */
  @ParameterizedTest
  @CsvSource({
    "PARQUET_1_0, true,  UNCOMPRESSED, 100",
    "PARQUET_1_0, false, UNCOMPRESSED, 100",
    "PARQUET_2_0, true,  UNCOMPRESSED, 100",
    "PARQUET_2_0, false, UNCOMPRESSED, 100",
    "PARQUET_1_0, true,  SNAPPY,       50",
    "PARQUET_1_0, false, GZIP,         50",
    "PARQUET_2_0, true,  ZSTD,         50",
    "PARQUET_2_0, false, LZ4_RAW,      50"
  })
  void parquetWithoutChecksums(
      WriterVersion version, boolean dictionary, CompressionCodecName codec, int seeds)
      throws IOException {
    writeWithoutChecksums(version, dictionary, codec);

    String title = version + (dictionary ? " with dictionaries, " : ", ") + codec;
    DataFileFuzzer.of(title, path, ParquetMutator::mutate).run(seeds);
  }

  @Test
  void parquetThatIsAdopted(@TempDir Path scratch) throws IOException {
    Path file =
        writeWithoutChecksums(WriterVersion.PARQUET_1_0, true, CompressionCodecName.UNCOMPRESSED);

    AdoptionFuzzer.of("adopted Parquet", file, SCHEMA, ParquetMutator::mutate, scratch).run(100);
  }

  /** Adoption decodes these values too, to see whether they have nanoseconds. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void int96Timestamps(boolean dictionary, @TempDir Path hive, @TempDir Path scratch)
      throws IOException {
    Schema schema =
        Schema.of(
            Field.required(1, "id", PrimitiveType.LONG),
            Field.optional(2, "micros", PrimitiveType.TIMESTAMPTZ),
            Field.optional(3, "nanos", ListType.of(4, PrimitiveType.TIMESTAMP_NS, true)));
    MessageType stored =
        MessageTypeParser.parseMessageType(
            """
            message spark {
              required int64 id = 1;
              optional int96 micros = 2;
              optional group nanos (LIST) = 3 { repeated group list { required int96 element = 4; } }
            }""");
    int julianDayOfEpoch = 2_440_588;
    List<Group> groups = new ArrayList<>();
    List<List<?>> rows = new ArrayList<>();
    for (long id = 0; id < 60; id++) {
      long time = id % 7;
      Group group = new SimpleGroup(stored).append("id", id);
      if (time > 0) {
        group.add("micros", new NanoTime(julianDayOfEpoch + 1, time * 1_000));
      }
      Group list = group.addGroup("nanos");
      for (int i = 0; i < id % 3; i++) {
        list.addGroup("list").add("element", new NanoTime(julianDayOfEpoch, time));
      }
      groups.add(group);
      rows.add(
          Arrays.asList(
              id,
              time > 0 ? Micros.PER_DAY + time : null,
              Collections.nCopies((int) id % 3, time)));
    }
    Path file = hive.resolve("000000_0");
    ParquetAvro.writeWithoutChecksums(
        file, groups, WriterVersion.PARQUET_1_0, dictionary, CompressionCodecName.UNCOMPRESSED);
    Adoption.run(Tables.create(path, schema, "", Map.of("format-version", "3")), hive.toString());
    assertThat(Tables.read(path)).isEqualTo(rows);

    String title = dictionary ? "INT96 with dictionaries" : "INT96";
    DataFileFuzzer.of(title, path, ParquetMutator::mutate).run(100);
    AdoptionFuzzer.of("adopted " + title, file, schema, ParquetMutator::mutate, scratch).run(50);
  }

  @Test
  void uncompressedOrc() throws IOException {
    writeWithIceberg("orc", "none");

    DataFileFuzzer.of("ORC", path, OrcMutator::mutate).run(150);
  }

  @ParameterizedTest
  @ValueSource(strings = {"zlib", "snappy", "lzo", "lz4", "zstd"})
  void compressedOrc(String codec) throws IOException {
    writeWithIceberg("orc", codec);

    DataFileFuzzer.of("ORC, " + codec, path, ByteMutator::mutate).run(50);
  }

  @Test
  void uncompressedAvro() throws IOException {
    writeWithIceberg("avro", "uncompressed");

    DataFileFuzzer.of("Avro", path, AvroMutator::mutate).run(100);
  }

  static Stream<Arguments> costlyAvroTypes() {
    String deepProperty = "[".repeat(300) + "]".repeat(300);
    return Stream.of(
        Arguments.of("contains itself", "\"r\""),
        Arguments.of(
            "values of 2000000000 bytes",
            "{\"type\": \"fixed\", \"name\": \"f\", \"size\": 2000000000}"),
        Arguments.of(
            "is nested too deeply", "{\"type\": \"int\", \"more\": " + deepProperty + "}"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("costlyAvroTypes")
  void anAvroSchemaIsCheckedBeforeItsRecords(String cause, String type) throws IOException {
    writeWithIceberg("avro", "uncompressed");
    Path file = Locations.toPath(ApacheIceberg.files(path).get(0).location());
    String schema =
        """
        {"type": "record", "name": "r", "fields": [
          {"name": "id", "type": "long", "field-id": 1}, {"name": "more", "type": %s}]}"""
            .formatted(type);
    try (DataFileWriter<Object> out = new DataFileWriter<>(new GenericDatumWriter<>())) {
      out.create(new org.apache.avro.Schema.Parser().parse(schema), file.toFile());
      out.appendEncoded(ByteBuffer.allocate(1));
    }

    assertThatThrownBy(() -> Tables.read(path)).hasMessageContainingAll(file.toString(), cause);
  }

  @ParameterizedTest
  @EnumSource(names = {"SNAPPY", "GZIP", "ZSTD"})
  void aLargePageThatCompressesWellIsNoDamage(CompressionCodec codec) throws IOException {
    ByteSink zeros = new ByteSink();
    zeros.write(new byte[9 << 20]);
    ByteSink compressed = new ByteSink();
    ByteSink page = new ByteSink();
    try (Codec codecs = new Codec()) {
      codecs.compress(codec, OptionalInt.empty(), zeros, compressed);
      codecs.decompress(codec, compressed.array(), 0, compressed.size(), page, zeros.size());
    }

    assertArrayEquals(zeros.toArray(), page.toArray());
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "snappy", "zstd"})
  void compressedAvro(String codec) throws IOException {
    writeWithIceberg("avro", codec);

    DataFileFuzzer.of("Avro, " + codec, path, ByteMutator::mutate).run(50);
  }
}
