package dev.firn.internal.table.manifest;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.util.List;
import org.apache.avro.Schema;

/**
 * Refuses the schema of a file if a single record of it could use up the stack, the heap or the
 * time. A short schema can do that, since a named type may be used within itself or many times.
 */
final class AvroSchemaLimits {
  private static final int MAX_DEPTH = 256;
  private static final int MAX_TYPES = 100_000;

  /** Avro's reader allocates a fixed value before it looks for the bytes. */
  private static final int MAX_FIXED_BYTES = 16 << 20;

  /** Avro allows comments in a schema. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
          .build();

  private int types;

  private AvroSchemaLimits() {}

  /** To be called before Avro parses it, which can cost its size times its depth. */
  static void checkJson(byte[] json) throws IOException {
    try (JsonParser parser = JSON.createParser(json)) {
      parser.nextToken();
      parser.skipChildren();
    } catch (StreamConstraintsException e) {
      throw new IOException("its schema is nested too deeply", e);
    }
  }

  static void check(Schema schema) throws IOException {
    new AvroSchemaLimits().check(schema, 0);
  }

  /** The fields of a record, the branches of a union, or the item of an array or map. */
  static List<Schema> parts(Schema schema) {
    return switch (schema.getType()) {
      case RECORD -> schema.getFields().stream().map(Schema.Field::schema).toList();
      case UNION -> schema.getTypes();
      case ARRAY -> List.of(schema.getElementType());
      case MAP -> List.of(schema.getValueType());
      default -> List.of();
    };
  }

  private void check(Schema schema, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      throw new IOException("its schema contains itself, or is nested too deeply");
    }
    if (++types > MAX_TYPES) {
      throw new IOException("its schema has more than " + MAX_TYPES + " fields");
    }
    if (schema.getType() == Schema.Type.FIXED && schema.getFixedSize() > MAX_FIXED_BYTES) {
      throw new IOException("its schema has values of " + schema.getFixedSize() + " bytes");
    }
    for (Schema part : parts(schema)) {
      check(part, depth + 1);
    }
  }
}
