package dev.firn.internal.table.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.partition.PartitionSpecJson;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.SchemaJson;
import dev.firn.internal.table.storage.ReadFailure;
import dev.firn.internal.table.storage.Storage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPInputStream;

/** Table metadata in the specification's JSON form. Reads v1 to v3 and writes v2 and v3. */
public final class TableMetadataJson {
  private static final int NEWEST_FORMAT_VERSION = 3;
  private static final Set<String> INTERPRETED =
      Set.of(
          "format-version",
          "table-uuid",
          "location",
          "last-sequence-number",
          "next-row-id",
          "last-updated-ms",
          "last-column-id",
          "schema",
          "schemas",
          "current-schema-id",
          "partition-spec",
          "partition-specs",
          "default-spec-id",
          "last-partition-id",
          "properties",
          "current-snapshot-id",
          "snapshots",
          "refs",
          "snapshot-log",
          "metadata-log");

  private static final List<String> REQUIRED_AFTER_V1 =
      List.of("current-schema-id", "default-spec-id", "last-partition-id", "sort-orders");

  private TableMetadataJson() {}

  /** Reads a metadata file, plain or gzipped. */
  public static TableMetadata read(Storage storage, String location) throws IOException {
    byte[] content = storage.readAll(location);
    try {
      return read(parse(content));
    } catch (IOException | RuntimeException e) {
      throw ReadFailure.of("table metadata " + location, e);
    }
  }

  public static JsonNode parse(byte[] content) throws IOException {
    boolean gzipped = content.length > 1 && content[0] == 0x1f && content[1] == (byte) 0x8b;
    return Json.parse(
        new String(
            gzipped
                ? new GZIPInputStream(new ByteArrayInputStream(content)).readAllBytes()
                : content,
            UTF_8));
  }

  public static TableMetadata read(JsonNode root) {
    int formatVersion = Json.intValue(root, "format-version");
    if (formatVersion < 1 || formatVersion > NEWEST_FORMAT_VERSION) {
      throw new FirnException("Format version " + formatVersion + " is not supported");
    }
    if (formatVersion > 1) {
      Json.required(root, "schemas");
      Json.required(root, "partition-specs");
    }
    Layout layout = readLayout(root);
    if (formatVersion > 1) {
      REQUIRED_AFTER_V1.forEach(key -> Json.required(root, key));
    }
    Map<String, String> otherKeys = new LinkedHashMap<>();
    root.properties().stream()
        .filter(entry -> !INTERPRETED.contains(entry.getKey()))
        .forEach(entry -> otherKeys.put(entry.getKey(), entry.getValue().toString()));
    return new TableMetadata(
        formatVersion,
        formatVersion == 1 ? root.path("table-uuid").asText("") : Json.text(root, "table-uuid"),
        Json.text(root, "location"),
        Json.longValue(root, "last-updated-ms"),
        layout,
        new TableProperties(Json.map(root, "properties", JsonNode::asText)),
        HistoryJson.read(root, formatVersion),
        Json.list(
            root,
            "metadata-log",
            entry ->
                new TableMetadata.LogEntry(
                    Json.longValue(entry, "timestamp-ms"), Json.text(entry, "metadata-file"))),
        otherKeys);
  }

  /** Format v1 may have just one schema and one spec, under keys of their own. */
  private static Layout readLayout(JsonNode root) {
    boolean manySchemas = root.has("schemas") && root.has("current-schema-id");
    List<Schema> schemas =
        manySchemas
            ? Json.list(root, "schemas", SchemaJson::read)
            : List.of(SchemaJson.read(Json.required(root, "schema")));
    List<PartitionSpec> specs =
        root.has("partition-specs")
            ? Json.list(root, "partition-specs", PartitionSpecJson::read)
            : List.of(PartitionSpecJson.read(0, Json.required(root, "partition-spec")));
    Layout layout =
        new Layout(
            schemas,
            manySchemas ? Json.intValue(root, "current-schema-id") : schemas.get(0).schemaId(),
            Json.intValue(root, "last-column-id"),
            specs,
            Json.intOr(
                root,
                "default-spec-id",
                specs.stream().mapToInt(PartitionSpec::specId).max().orElse(0)),
            Json.intOr(
                root,
                "last-partition-id",
                specs.stream().mapToInt(PartitionSpec::highestFieldId).max().orElse(0)));
    // Refuses now a current schema or spec that does not exist.
    layout.partitionType(layout.defaultSpecId());
    return layout;
  }

  /** The content of a metadata file, gzipped if the table says so. */
  public static byte[] write(TableMetadata metadata) throws IOException {
    return new MetadataEncoder().encode(metadata);
  }

  /** All but the snapshots and their log. */
  static ObjectNode writeHead(TableMetadata metadata) {
    ObjectNode root =
        Json.object()
            .put("format-version", metadata.formatVersion())
            .put("table-uuid", metadata.uuid())
            .put("location", metadata.location())
            .put("last-updated-ms", metadata.lastUpdatedMillis());
    Layout layout = metadata.layout();
    root.put("last-column-id", layout.lastColumnId())
        .put("current-schema-id", layout.currentSchemaId());
    root.putArray("schemas").addAll(layout.schemas().stream().map(SchemaJson::write).toList());
    root.put("last-partition-id", layout.lastPartitionId())
        .put("default-spec-id", layout.defaultSpecId());
    root.putArray("partition-specs")
        .addAll(layout.specs().stream().map(PartitionSpecJson::write).toList());
    metadata.otherKeys().forEach((key, json) -> root.set(key, Json.parse(json)));
    metadata.properties().asMap().forEach(root.putObject("properties")::put);
    HistoryJson.writeHead(metadata.history(), metadata.formatVersion(), root);
    ArrayNode log = root.putArray("metadata-log");
    for (TableMetadata.LogEntry entry : metadata.metadataLog()) {
      log.addObject()
          .put("timestamp-ms", entry.timestampMillis())
          .put("metadata-file", entry.metadataFile());
    }
    return root;
  }
}
