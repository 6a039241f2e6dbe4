package dev.firn.internal.table.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.table.schema.Bytes;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/**
 * A table's manifests share a few schemas, and parsing one costs more than reading a small file.
 */
final class ParsedAvroSchemas {
  private static final int MAX_SCHEMAS = 64;
  private static final int MAX_JSON_BYTES = 32 << 10;
  private static final Map<Bytes, Schema> KNOWN = new ConcurrentHashMap<>();

  private ParsedAvroSchemas() {}

  /** As lenient as Avro's own reader of files, and within the {@link AvroSchemaLimits}. */
  static Schema of(byte[] json) throws IOException {
    Schema schema = KNOWN.get(Bytes.wrap(json));
    if (schema == null) {
      AvroSchemaLimits.checkJson(json);
      schema =
          new Schema.Parser(NameValidator.NO_VALIDATION)
              .setValidateDefaults(false)
              .parse(new String(json, UTF_8));
      AvroSchemaLimits.check(schema);
      if (KNOWN.size() >= MAX_SCHEMAS) {
        KNOWN.clear();
      }
      if (json.length <= MAX_JSON_BYTES) {
        KNOWN.put(Bytes.wrap(json), schema);
      }
    }
    return schema;
  }
}
