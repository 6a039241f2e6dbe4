package dev.firn.internal.ingest.avro;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.ingest.decode.Format;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.shape.Limits;
import dev.firn.internal.ingest.shape.Shape;
import dev.firn.internal.sink.input.AvroTypes;
import dev.firn.internal.sink.input.CheckedColumn;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * One binary Avro record to a message. With a registry it follows a zero byte and the id of its
 * schema, as in Confluent's wire format.
 */
public final class AvroFormat implements Format {
  private static final long serialVersionUID = 1L;
  private static final int HEADER_BYTES = 1 + Integer.BYTES;
  private static final int MAX_SCHEMAS = 100;

  private final @Nullable Schema stated;
  private final @Nullable Registry registry;
  private final Limits limits;
  private final Times times;

  /** Beside a registry, a stated schema only gives a new table its columns. */
  public AvroFormat(
      @Nullable Schema stated, @Nullable Registry registry, Limits limits, Times times) {
    this.stated = stated;
    this.registry = registry;
    this.limits = limits;
    this.times = times;
  }

  public static Schema parse(String text, String origin) {
    return parse(new Schema.Parser(), text, origin);
  }

  static Schema parse(Schema.Parser parser, String text, String origin) {
    try {
      return parser.setValidateDefaults(false).parse(text);
    } catch (RuntimeException e) {
      throw new FirnException(origin + " is not an Avro schema: " + e.getMessage(), e);
    }
  }

  @Override
  public Appender appender(CheckedColumn row) {
    Map<Schema, AvroRows> bySchema = new IdentityHashMap<>();
    return value -> {
      if (bySchema.size() > MAX_SCHEMAS) {
        bySchema.clear();
      }
      bySchema
          .computeIfAbsent(schemaOf(value), schema -> new AvroRows(record(schema), row, times))
          .append(value, registry == null ? 0 : HEADER_BYTES);
    };
  }

  @Override
  public Shape shape(byte[] value, Shape table) throws IOException {
    return shape(schemaOf(value));
  }

  @Override
  public Optional<Shape> statedShape() {
    return Optional.ofNullable(stated).map(this::shape);
  }

  /** Without a header, no bytes may well be a record, but only one without values. */
  @Override
  public boolean isBlank(byte[] value) {
    return value.length == 0;
  }

  private Schema schemaOf(byte[] value) throws IOException {
    if (registry == null) {
      return requireNonNull(stated);
    }
    if (value.length < HEADER_BYTES || value[0] != 0) {
      throw new FirnException(
          "It does not start with the zero byte and the schema id of Confluent's wire format");
    }
    return registry.schema(ByteBuffer.wrap(value).getInt(1));
  }

  private static Schema record(Schema schema) {
    if (schema.getType() != Schema.Type.RECORD) {
      throw new FirnException(
          "The Avro schema must be a record, not " + schema.getType().getName());
    }
    return schema;
  }

  private Shape shape(Schema schema) {
    Shape shape = Shape.ofRecord(limits);
    note(record(schema), shape);
    return shape;
  }

  /** A record that contains itself ends at the limit of depth. */
  private static void note(Schema schema, Shape shape) {
    switch (schema.getType()) {
      case NULL -> shape.noteNull();
      case UNION -> schema.getTypes().forEach(branch -> note(branch, shape));
      case ARRAY -> note(schema.getElementType(), shape.noteList());
      case MAP -> note(schema.getValueType(), shape.noteMap());
      case RECORD -> {
        shape.noteObject();
        for (Schema.Field field : schema.getFields()) {
          Shape member = shape.member(field.name());
          member.noteDoc(field.doc());
          note(field.schema(), member);
        }
      }
      default -> shape.note(AvroTypes.primitive(schema).orElseThrow());
    }
  }
}
