package dev.firn.internal.table.manifest;

import static dev.firn.internal.table.manifest.AvroSchemas.BYTES;
import static dev.firn.internal.table.manifest.AvroSchemas.INT;
import static dev.firn.internal.table.manifest.AvroSchemas.LONG;
import static dev.firn.internal.table.manifest.AvroSchemas.STRING;
import static dev.firn.internal.table.manifest.AvroSchemas.extended;
import static dev.firn.internal.table.manifest.AvroSchemas.list;
import static dev.firn.internal.table.manifest.AvroSchemas.mapByFieldId;
import static dev.firn.internal.table.manifest.AvroSchemas.optional;
import static dev.firn.internal.table.manifest.AvroSchemas.partition;
import static dev.firn.internal.table.manifest.AvroSchemas.record;
import static dev.firn.internal.table.manifest.AvroSchemas.required;

import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Values;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.io.Encoder;
import org.jspecify.annotations.Nullable;

/**
 * The Avro schema of a manifest, and its entries encoded in that order.
 *
 * @param sequenceNumber the manifest's, which added entries inherit
 */
record ManifestEntryEncoding(StructType partitionType, int formatVersion, long sequenceNumber)
    implements AvroOutput.Encoding<ManifestEntry> {

  Schema schema() {
    return record(
        "manifest_entry",
        required(0, "status", INT),
        optional(1, "snapshot_id", LONG),
        optional(3, "sequence_number", LONG),
        optional(4, "file_sequence_number", LONG),
        required(
            2,
            "data_file",
            extended(
                record(
                    "r2",
                    required(134, "content", INT),
                    required(100, "file_path", STRING),
                    required(101, "file_format", STRING),
                    required(102, "partition", partition(partitionType)),
                    required(103, "record_count", LONG),
                    required(104, "file_size_in_bytes", LONG),
                    optional(108, "column_sizes", mapByFieldId(117, 118, LONG)),
                    optional(109, "value_counts", mapByFieldId(119, 120, LONG)),
                    optional(110, "null_value_counts", mapByFieldId(121, 122, LONG)),
                    optional(137, "nan_value_counts", mapByFieldId(138, 139, LONG)),
                    optional(125, "lower_bounds", mapByFieldId(126, 127, BYTES)),
                    optional(128, "upper_bounds", mapByFieldId(129, 130, BYTES)),
                    optional(131, "key_metadata", BYTES),
                    optional(132, "split_offsets", list(133, LONG)),
                    optional(135, "equality_ids", list(136, INT)),
                    optional(140, "sort_order_id", INT),
                    optional(143, "referenced_data_file", STRING)),
                formatVersion < 3
                    ? new Schema.Field[0]
                    : new Schema.Field[] {
                      optional(142, "first_row_id", LONG),
                      optional(144, "content_offset", LONG),
                      optional(145, "content_size_in_bytes", LONG)
                    })));
  }

  @Override
  public void write(Encoder out, ManifestEntry entry) throws IOException {
    boolean added = entry.status() == ManifestEntry.Status.ADDED;
    boolean inherits = added && entry.dataSequenceNumber() == sequenceNumber;
    out.writeInt(entry.status().code);
    AvroOutput.optional(out, entry.snapshotId(), Encoder::writeLong);
    AvroOutput.optional(out, inherits ? null : entry.dataSequenceNumber(), Encoder::writeLong);
    AvroOutput.optional(out, added ? null : entry.fileSequenceNumber(), Encoder::writeLong);

    DataFile file = entry.file();
    DeleteFile deletes = entry.deletes();
    out.writeInt(
        deletes == null
            ? ManifestReader.DATA
            : deletes.isEquality()
                ? ManifestReader.EQUALITY_DELETES
                : ManifestReader.POSITION_DELETES);
    out.writeString(file.location());
    out.writeString(file.format());
    for (int i = 0; i < partitionType.fields().size(); i++) {
      PrimitiveType type = (PrimitiveType) partitionType.fields().get(i).type();
      AvroOutput.optional(
          out,
          Values.widen(type, file.partition().get(i)),
          (encoder, value) -> writeValue(encoder, type, value));
    }
    out.writeLong(file.recordCount());
    out.writeLong(file.sizeBytes());
    writeMetric(out, file, ColumnMetrics::sizeBytes, Encoder::writeLong);
    writeMetric(out, file, ColumnMetrics::valueCount, Encoder::writeLong);
    writeMetric(out, file, ColumnMetrics::nullCount, Encoder::writeLong);
    writeMetric(out, file, ColumnMetrics::nanCount, Encoder::writeLong);
    writeMetric(out, file, ColumnMetrics::lowerBound, AvroOutput::bytes);
    writeMetric(out, file, ColumnMetrics::upperBound, AvroOutput::bytes);
    AvroOutput.optional(out, file.keyMetadata(), AvroOutput::bytes);
    AvroOutput.optionalList(out, file.splitOffsets(), Encoder::writeLong);
    AvroOutput.optionalList(
        out, deletes == null ? List.of() : deletes.equalityIds(), Encoder::writeInt);
    AvroOutput.optional(out, file.sortOrderId(), Encoder::writeInt);
    AvroOutput.optional(out, deletes == null ? null : deletes.dataFile(), Encoder::writeString);
    if (formatVersion >= 3) {
      DeleteFile.Blob blob = deletes == null ? null : deletes.blob();
      AvroOutput.optional(out, entry.firstRowId(), Encoder::writeLong);
      AvroOutput.optional(out, blob == null ? null : blob.offset(), Encoder::writeLong);
      AvroOutput.optional(out, blob == null ? null : blob.length(), Encoder::writeLong);
    }
  }

  private static <V> void writeMetric(
      Encoder out,
      DataFile file,
      Function<ColumnMetrics, @Nullable V> metric,
      AvroOutput.Encoding<V> encoding)
      throws IOException {
    List<Map.Entry<Integer, V>> known = new ArrayList<>();
    file.metrics()
        .forEach(
            (fieldId, metrics) -> {
              V value = metric.apply(metrics);
              if (value != null) {
                known.add(Map.entry(fieldId, value));
              }
            });
    AvroOutput.optionalList(
        out,
        known,
        (encoder, pair) -> {
          encoder.writeInt(pair.getKey());
          encoding.write(encoder, pair.getValue());
        });
  }

  private static void writeValue(Encoder out, PrimitiveType type, Object value) throws IOException {
    switch (type.kind()) {
      case BOOLEAN -> out.writeBoolean((Boolean) value);
      case INT, DATE -> out.writeInt((Integer) value);
      case LONG, TIME, TIMESTAMP, TIMESTAMPTZ, TIMESTAMP_NS, TIMESTAMPTZ_NS ->
          out.writeLong((Long) value);
      case FLOAT -> out.writeFloat((Float) value);
      case DOUBLE -> out.writeDouble((Double) value);
      case DECIMAL -> out.writeFixed(Values.toFixedWidth((BigDecimal) value, type.byteLength()));
      case STRING -> out.writeString((String) value);
      case UUID, FIXED -> out.writeFixed(((Bytes) value).toArray());
      default -> AvroOutput.bytes(out, (Bytes) value);
    }
  }
}
