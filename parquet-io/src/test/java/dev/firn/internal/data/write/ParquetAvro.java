package dev.firn.internal.data.write;

import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.MapType;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.storage.Locations;
import dev.firn.testing.IcebergValues;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.parquet.avro.AvroParquetReader;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;

/** The reference reader, with page checksums verified. */
final class ParquetAvro {
  private ParquetAvro() {}

  /** Avro has no maps but those keyed by strings. */
  static boolean canRead(Type type) {
    return !(type instanceof MapType map && !map.key().type().equals(PrimitiveType.STRING))
        && type.fields().stream().allMatch(field -> canRead(field.type()));
  }

  static List<List<?>> read(
      String location, Schema schema, FilterCompat.Filter filter, boolean filterRows)
      throws IOException {
    List<List<?>> rows = new ArrayList<>();
    PlainParquetConfiguration configuration =
        new PlainParquetConfiguration(Map.of("parquet.avro.add-list-element-records", "false"));
    try (ParquetReader<GenericRecord> reader =
        AvroParquetReader.<GenericRecord>builder(
                new LocalInputFile(Locations.toPath(location)), configuration)
            .withDataModel(new GenericData())
            .usePageChecksumVerification()
            .withFilter(filter)
            .useRecordFilter(filterRows)
            .build()) {
      for (GenericRecord record = reader.read(); record != null; record = reader.read()) {
        rows.add((List<?>) boxed(schema.struct(), record));
      }
    }
    return rows;
  }

  /** Writes a file anew with parquet-java, with the same schema and a Bloom filter of ids. */
  static void rewriteWithoutChecksums(
      Path file,
      ParquetProperties.WriterVersion version,
      boolean dictionary,
      CompressionCodecName codec)
      throws IOException {
    List<Group> rows = new ArrayList<>();
    try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
      MessageType schema = reader.getFileMetaData().getSchema();
      PageReadStore pages = reader.readNextRowGroup();
      RecordReader<Group> records =
          new ColumnIOFactory()
              .getColumnIO(schema)
              .getRecordReader(pages, new GroupRecordConverter(schema));
      LongStream.range(0, pages.getRowCount()).forEach(row -> rows.add(records.read()));
    }
    Files.delete(file);
    writeWithoutChecksums(file, rows, version, dictionary, codec);
  }

  static void writeWithoutChecksums(
      Path file,
      List<Group> rows,
      ParquetProperties.WriterVersion version,
      boolean dictionary,
      CompressionCodecName codec)
      throws IOException {
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(file))
            .withType((MessageType) rows.get(0).getType())
            .withWriterVersion(version)
            .withDictionaryEncoding(dictionary)
            .withByteStreamSplitEncoding(!dictionary)
            .withCompressionCodec(codec)
            .withBloomFilterNDV("id", rows.size())
            .withPageWriteChecksumEnabled(false)
            .withPageRowCountLimit(25)
            .withMinRowCountForPageSizeCheck(25)
            .build()) {
      for (Group row : rows) {
        writer.write(row);
      }
    }
  }

  private static Object boxed(Type type, Object avro) {
    if (avro == null) {
      return null;
    }
    Object value = avro instanceof GenericFixed fixed ? fixed.bytes() : avro;
    List<Field> fields = type.fields();
    return switch (type.kind()) {
      case STRUCT ->
          IntStream.range(0, fields.size())
              .mapToObj(i -> boxed(fields.get(i).type(), ((GenericRecord) value).get(i)))
              .toList();
      case LIST ->
          ((List<?>) value).stream().map(element -> boxed(fields.get(0).type(), element)).toList();
      case MAP -> {
        Map<Object, Object> map = new HashMap<>();
        ((Map<?, ?>) value)
            .forEach((key, entry) -> map.put(key.toString(), boxed(fields.get(1).type(), entry)));
        yield map;
      }
      case DECIMAL ->
          value instanceof BigDecimal converted
              ? converted
              : new BigDecimal(new BigInteger((byte[]) value), ((PrimitiveType) type).scale());
      case UUID ->
          IcebergValues.toBoxed(
              value instanceof CharSequence text ? UUID.fromString(text.toString()) : value);
      default -> IcebergValues.toBoxed(value);
    };
  }
}
