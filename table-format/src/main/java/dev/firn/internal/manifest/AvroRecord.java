package dev.firn.internal.manifest;

import dev.firn.FirnException;
import dev.firn.internal.schema.Bytes;
import dev.firn.internal.storage.Storage;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.SeekableByteArrayInput;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.jspecify.annotations.Nullable;

/** A record of an Avro file whose fields are found by id, since writers differ on their names. */
final class AvroRecord {
  // Avro's fast reader compiles each schema anew, which a manifest is too short to repay.
  private static final GenericData MODEL = new GenericData().setFastReaderEnabled(false);

  private final GenericRecord record;
  private final Map<String, Map<Integer, Integer>> positionsByRecordName;
  private final Map<Integer, Integer> positions;

  private AvroRecord(
      GenericRecord record, Map<String, Map<Integer, Integer>> positionsByRecordName) {
    this.record = record;
    this.positionsByRecordName = positionsByRecordName;
    this.positions =
        positionsByRecordName.computeIfAbsent(
            record.getSchema().getFullName(), name -> positions(record.getSchema()));
  }

  /** Converts every record of a file. Damage is reported with the file's name. */
  static <T> List<T> read(Storage storage, String location, Function<AvroRecord, T> convert)
      throws IOException {
    byte[] content = storage.readAll(location);
    Map<String, Map<Integer, Integer>> positions = new HashMap<>();
    List<T> values = new ArrayList<>();
    try (DataFileReader<GenericRecord> reader =
        new DataFileReader<>(
            new SeekableByteArrayInput(content), new GenericDatumReader<>(null, null, MODEL))) {
      for (GenericRecord record : reader) {
        values.add(convert.apply(new AvroRecord(record, positions)));
      }
      // Avro takes a cut in the middle of a block for the end of the file.
      if (reader.previousSync() != content.length) {
        throw new EOFException("it is truncated");
      }
    } catch (IOException | RuntimeException e) {
      throw new FirnException(
          "Cannot read "
              + location
              + ": "
              + Objects.requireNonNullElse(e.getMessage(), "it is truncated"),
          e);
    }
    return values;
  }

  private static Map<Integer, Integer> positions(Schema schema) {
    Map<Integer, Integer> positions = new HashMap<>();
    for (Schema.Field field : schema.getFields()) {
      if (field.getObjectProp(AvroSchemas.FIELD_ID) instanceof Number id) {
        positions.put(id.intValue(), field.pos());
      }
    }
    return positions;
  }

  boolean hasField(int id) {
    return positions.containsKey(id);
  }

  /** A primitive as a boxed number or boolean, a {@code String} or {@link Bytes}. */
  @Nullable Object value(int id) {
    Integer position = positions.get(id);
    Object value = position == null ? null : record.get(position);
    if (value instanceof CharSequence text) {
      return text.toString();
    }
    if (value instanceof ByteBuffer buffer) {
      return Bytes.copyOf(buffer);
    }
    return value instanceof GenericFixed fixed ? Bytes.wrap(fixed.bytes()) : value;
  }

  Object required(int id) {
    Object value = value(id);
    if (value == null) {
      throw new FirnException(
          "the field with id " + id + " is missing from " + record.getSchema().getName());
    }
    return value;
  }

  int intValue(int id) {
    return (Integer) required(id);
  }

  long longValue(int id) {
    return ((Number) required(id)).longValue();
  }

  long longValue(int id, long absent) {
    return value(id) == null ? absent : longValue(id);
  }

  AvroRecord record(int id) {
    return new AvroRecord((GenericRecord) required(id), positionsByRecordName);
  }

  List<?> list(int id) {
    return value(id) instanceof List<?> list ? list : List.of();
  }

  List<AvroRecord> records(int id) {
    return list(id).stream()
        .map(element -> new AvroRecord((GenericRecord) element, positionsByRecordName))
        .toList();
  }
}
