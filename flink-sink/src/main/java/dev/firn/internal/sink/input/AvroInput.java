package dev.firn.internal.sink.input;

import dev.firn.FirnException;
import dev.firn.internal.flink.types.FlinkTypes;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.ListType;
import dev.firn.internal.table.schema.MapType;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.schema.ValueText;
import dev.firn.internal.table.schema.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericEnumSymbol;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.util.Utf8;
import org.jspecify.annotations.Nullable;

/**
 * Avro records, each read by the schema that it carries. A value of a logical type may come raw, as
 * in generic records, or converted, as in specific ones.
 */
public final class AvroInput<T extends IndexedRecord> implements Input<T> {
  private static final long serialVersionUID = 1L;
  private static final int MAX_SCHEMAS = 100;

  private interface Appender {
    void append(@Nullable Object value);
  }

  @Override
  public Consumer<T> appender(CheckedColumn columns) {
    Map<Schema, Appender> appenders = new HashMap<>();
    return record -> {
      if (appenders.size() > MAX_SCHEMAS) {
        appenders.clear();
      }
      appenders
          .computeIfAbsent(record.getSchema(), schema -> nullable(columns, schema))
          .append(record);
    };
  }

  private static Appender nullable(CheckedColumn column, Schema optional) {
    Schema schema = AvroTypes.withoutNull(optional);
    Consumer<Object> present = present(column, schema);
    return value -> {
      if (value == null) {
        column.appendNull();
        return;
      }
      try {
        present.accept(value);
      } catch (ClassCastException e) {
        throw JavaValues.wrongClass(column, value);
      }
    };
  }

  private static Consumer<Object> present(CheckedColumn column, Schema schema) {
    if (column.type instanceof StructType && schema.getType() == Schema.Type.RECORD) {
      return record(column, schema);
    }
    if (column.type instanceof ListType && schema.getType() == Schema.Type.ARRAY) {
      Appender element = nullable(column.children.get(0), schema.getElementType());
      return value -> {
        column.beginCollection(((Collection<?>) value).size());
        ((Collection<?>) value).forEach(element::append);
      };
    }
    if (column.type instanceof MapType && schema.getType() == Schema.Type.MAP) {
      Appender keys = nullable(column.children.get(0), Schema.create(Schema.Type.STRING));
      Appender values = nullable(column.children.get(1), schema.getValueType());
      return value -> {
        column.beginCollection(((Map<?, ?>) value).size());
        ((Map<?, ?>) value)
            .forEach(
                (key, entry) -> {
                  keys.append(key);
                  values.append(entry);
                });
      };
    }
    PrimitiveType type =
        AvroTypes.primitive(schema)
            .filter(found -> FlinkTypes.isSameType(found, column.type))
            .orElseThrow(() -> column.misfit("of a record", "its Avro type is " + schema));
    return primitive(column, type, schema);
  }

  private static Consumer<Object> record(CheckedColumn column, Schema schema) {
    int[] positions =
        column.positionsIn(schema.getFields().stream().map(Schema.Field::name).toList());
    Appender[] fields = new Appender[positions.length];
    for (int i = 0; i < fields.length; i++) {
      CheckedColumn child = column.children.get(i);
      fields[i] =
          positions[i] < 0
              ? unused -> child.appendDefault()
              : nullable(child, schema.getFields().get(positions[i]).schema());
    }
    return value -> {
      IndexedRecord record = (IndexedRecord) value;
      if (!record.getSchema().equals(schema)) {
        throw column.misfit(value, "it is not of the Avro type that the enclosing record states");
      }
      for (int i = 0; i < fields.length; i++) {
        fields[i].append(positions[i] < 0 ? null : record.get(positions[i]));
      }
      column.endStruct();
    };
  }

  private static Consumer<Object> primitive(
      CheckedColumn column, PrimitiveType type, Schema schema) {
    String logical = AvroTypes.logicalName(schema);
    long perMilli =
        logical.endsWith("millis")
            ? 1
            : logical.endsWith("micros") ? Micros.PER_MILLI : Micros.PER_MILLI * Micros.NANOS;
    Type.Kind kind = type.kind();
    return value -> {
      Object raw = value instanceof GenericFixed fixed ? ByteBuffer.wrap(fixed.bytes()) : value;
      if (kind == Type.Kind.STRING && raw instanceof Utf8 text) {
        column.appendRaw(text.getBytes(), 0, text.getByteLength());
      } else if (kind == Type.Kind.STRING
          && (raw instanceof GenericEnumSymbol || raw instanceof Enum)) {
        column.appendString(raw.toString());
      } else if (type.isTimestamp() && raw instanceof Long time) {
        column.appendTimestamp(
            Math.floorDiv(time, perMilli), Math.floorMod(time, perMilli) * (1_000_000 / perMilli));
      } else if (kind == Type.Kind.TIME && raw instanceof Number time) {
        column.appendTime(perMilli == 1 ? (Integer) time * Micros.PER_MILLI : (Long) time);
      } else if (kind == Type.Kind.DATE && raw instanceof Integer days) {
        column.appendInt(days);
      } else if (kind == Type.Kind.DECIMAL
          && raw instanceof ByteBuffer unscaled
          && unscaled.hasRemaining()) {
        column.appendDecimal((BigDecimal) Values.fromBytes(type, Bytes.copyOf(unscaled)));
      } else if (kind == Type.Kind.UUID && raw instanceof CharSequence text) {
        column.appendBytes(uuid(column, text.toString()));
      } else {
        JavaValues.append(column, raw);
      }
    };
  }

  private static byte[] uuid(CheckedColumn column, String text) {
    try {
      return ((Bytes) ValueText.parse(PrimitiveType.UUID, text)).toArray();
    } catch (FirnException e) {
      throw column.misfit(text, "it is not a UUID");
    }
  }
}
