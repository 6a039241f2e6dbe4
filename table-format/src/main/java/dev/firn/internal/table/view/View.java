package dev.firn.internal.table.view;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.schema.Schema;
import java.util.List;
import java.util.Map;

/**
 * One version of a view, in Flink's SQL.
 *
 * @param namespace that of the names in the query that have none
 */
public record View(
    Schema schema, String sql, List<String> namespace, Map<String, String> properties) {
  static final String DIALECT = "flink";

  public View {
    namespace = List.copyOf(namespace);
    properties = Map.copyOf(properties);
  }

  /** The specification's form of a version. */
  public ObjectNode toJson(int versionId, int schemaId) {
    ObjectNode version =
        Json.object()
            .put("version-id", versionId)
            .put("schema-id", schemaId)
            .put("timestamp-ms", System.currentTimeMillis());
    version.putObject("summary").put("engine-name", DIALECT);
    namespace.forEach(version.putArray("default-namespace")::add);
    version
        .putArray("representations")
        .addObject()
        .put("type", "sql")
        .put("dialect", DIALECT)
        .put("sql", sql);
    return version;
  }
}
