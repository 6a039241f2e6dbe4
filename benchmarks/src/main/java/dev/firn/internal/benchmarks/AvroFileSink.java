package dev.firn.internal.benchmarks;

import dev.firn.internal.table.schema.Micros;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.util.Utf8;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.formats.avro.typeutils.GenericRecordAvroTypeInfo;
import org.apache.flink.formats.parquet.ParquetWriterFactory;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.parquet.avro.AvroParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Flink's FileSink with parquet-avro as a peer. It writes no partitions and no table. */
final class AvroFileSink {
  private static final Schema SCHEMA =
      new Schema.Parser()
          .parse(
              """
          {"type": "record", "name": "Event", "fields": [
            {"name": "id", "type": "long"},
            {"name": "event_time", "type": {"type": "long", "logicalType": "timestamp-micros"}},
            {"name": "user_id", "type": "long"},
            {"name": "event_type", "type": "string"},
            {"name": "country", "type": "string"},
            {"name": "session_id", "type": "string"},
            {"name": "url", "type": "string"},
            {"name": "score", "type": "double"},
            {"name": "duration_ms", "type": "int"},
            {"name": "is_mobile", "type": "boolean"},
            {"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}},
            {"name": "campaign", "type": ["null", "string"]}]}""");

  private AvroFileSink() {}

  static void attach(DataStream<RowData> events, Path directory) {
    // Level 3 is the library's default.
    ParquetWriterFactory<GenericRecord> parquet =
        new ParquetWriterFactory<>(
            file ->
                AvroParquetWriter.<GenericRecord>builder(file)
                    .withSchema(SCHEMA)
                    .withDataModel(GenericData.get())
                    .withCompressionCodec(CompressionCodecName.ZSTD)
                    .build());
    events
        .map(AvroFileSink::toAvro, new GenericRecordAvroTypeInfo(SCHEMA))
        .sinkTo(
            FileSink.forBulkFormat(new org.apache.flink.core.fs.Path(directory.toUri()), parquet)
                .withBucketAssigner(new BasePathBucketAssigner<>())
                .withOutputFileConfig(new OutputFileConfig("part", ".parquet"))
                .build());
  }

  private static GenericRecord toAvro(RowData row) {
    GenericRecord record = new GenericData.Record(SCHEMA);
    TimestampData time = row.getTimestamp(1, 6);
    record.put(0, row.getLong(0));
    record.put(1, Micros.of(time.getMillisecond(), time.getNanoOfMillisecond()));
    record.put(2, row.getLong(2));
    for (int field = 3; field <= 6; field++) {
      record.put(field, new Utf8(row.getString(field).toBytes()));
    }
    record.put(7, row.getDouble(7));
    record.put(8, row.getInt(8));
    record.put(9, row.getBoolean(9));
    record.put(
        10,
        ByteBuffer.wrap(
            BigInteger.valueOf(row.getDecimal(10, 12, 2).toUnscaledLong()).toByteArray()));
    record.put(11, row.isNullAt(11) ? null : new Utf8(row.getString(11).toBytes()));
    return record;
  }
}
