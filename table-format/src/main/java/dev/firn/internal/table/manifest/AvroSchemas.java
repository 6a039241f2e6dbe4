package dev.firn.internal.table.manifest;

import dev.firn.internal.table.schema.AvroNames;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/** Builds the Avro schemas of manifests and manifest lists, with the ids that readers go by. */
final class AvroSchemas {
  static final String FIELD_ID = "field-id";
  static final Schema BOOLEAN = Schema.create(Schema.Type.BOOLEAN);
  static final Schema INT = Schema.create(Schema.Type.INT);
  static final Schema LONG = Schema.create(Schema.Type.LONG);
  static final Schema STRING = Schema.create(Schema.Type.STRING);
  static final Schema BYTES = Schema.create(Schema.Type.BYTES);

  private AvroSchemas() {}

  static Schema record(String name, Schema.Field... fields) {
    return Schema.createRecord(name, null, null, false, List.of(fields));
  }

  /** A record with more fields at its end. */
  static Schema extended(Schema record, Schema.Field... more) {
    return record(
        record.getName(),
        Stream.concat(
                record.getFields().stream().map(field -> new Schema.Field(field, field.schema())),
                Stream.of(more))
            .toArray(Schema.Field[]::new));
  }

  static Schema.Field required(int id, String name, Schema type) {
    return with(new Schema.Field(name, type), FIELD_ID, id);
  }

  static Schema.Field optional(int id, String name, Schema type) {
    Schema union = Schema.createUnion(Schema.create(Schema.Type.NULL), type);
    return with(new Schema.Field(name, union, null, JsonProperties.NULL_VALUE), FIELD_ID, id);
  }

  static Schema list(int elementId, Schema element) {
    return with(Schema.createArray(element), "element-id", elementId);
  }

  /** Avro's own maps have string keys, so maps by field id are arrays of pairs. */
  static Schema mapByFieldId(int keyId, int valueId, Schema value) {
    Schema pair =
        record(
            "k" + keyId + "_v" + valueId,
            required(keyId, "key", INT),
            required(valueId, "value", value));
    return with(Schema.createArray(pair), "logicalType", "map");
  }

  static Schema partition(StructType type) {
    List<String> names = AvroNames.of(type.fields());
    Schema.Field[] fields = new Schema.Field[names.size()];
    for (int i = 0; i < fields.length; i++) {
      Field field = type.fields().get(i);
      fields[i] = optional(field.id(), names.get(i), primitive((PrimitiveType) field.type()));
    }
    return record("r102", fields);
  }

  private static Schema primitive(PrimitiveType type) {
    return switch (type.kind()) {
      case BOOLEAN -> BOOLEAN;
      case INT -> INT;
      case LONG -> LONG;
      case FLOAT -> Schema.create(Schema.Type.FLOAT);
      case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
      case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case TIME -> LogicalTypes.timeMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case TIMESTAMP, TIMESTAMPTZ ->
          with(
              LogicalTypes.timestampMicros().addToSchema(Schema.create(Schema.Type.LONG)),
              "adjust-to-utc",
              type.kind() == Type.Kind.TIMESTAMPTZ);
      case TIMESTAMP_NS, TIMESTAMPTZ_NS ->
          with(
              LogicalTypes.timestampNanos().addToSchema(Schema.create(Schema.Type.LONG)),
              "adjust-to-utc",
              type.kind() == Type.Kind.TIMESTAMPTZ_NS);
      case DECIMAL ->
          LogicalTypes.decimal(type.precision(), type.scale())
              .addToSchema(fixed("decimal_" + type.precision() + "_" + type.scale(), type));
      case STRING -> STRING;
      case UUID -> with(fixed("uuid_fixed", type), "logicalType", "uuid");
      case FIXED -> fixed("fixed_" + type.byteLength(), type);
      default -> BYTES;
    };
  }

  private static Schema fixed(String name, PrimitiveType type) {
    return Schema.createFixed(name, null, null, type.byteLength());
  }

  private static <T extends JsonProperties> T with(T target, String key, Object value) {
    target.addProp(key, value);
    return target;
  }
}
