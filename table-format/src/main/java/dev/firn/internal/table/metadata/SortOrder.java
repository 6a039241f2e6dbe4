package dev.firn.internal.table.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.partition.Transform;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The order in which a table wants the rows of each file. No fields means any. */
public record SortOrder(int orderId, List<SortField> fields) implements Serializable {
  public static final SortOrder UNSORTED = new SortOrder(0, List.of());

  /** A transform of the column with id {@code sourceId}. */
  public record SortField(int sourceId, Transform transform, boolean descending, boolean nullsFirst)
      implements Serializable {}

  public SortOrder {
    fields = List.copyOf(fields);
  }

  /** A table's default order. */
  public static SortOrder of(TableMetadata table) {
    int id = Json.parse(table.otherKeys().getOrDefault("default-sort-order-id", "0")).asInt();
    return all(table).stream().filter(order -> order.orderId == id).findFirst().orElse(UNSORTED);
  }

  public static List<SortOrder> all(TableMetadata table) {
    return Json.parse(table.otherKeys().getOrDefault("sort-orders", "[]"))
        .valueStream()
        .map(
            order ->
                new SortOrder(
                    Json.intValue(order, "order-id"),
                    Json.list(order, "fields", SortOrder::readField)))
        .toList();
  }

  public ObjectNode toJson() {
    ObjectNode order = Json.object().put("order-id", orderId);
    ArrayNode array = order.putArray("fields");
    for (SortField field : fields) {
      array
          .addObject()
          .put("source-id", field.sourceId)
          .put("transform", field.transform.toString())
          .put("direction", field.descending ? "desc" : "asc")
          .put("null-order", field.nullsFirst ? "nulls-first" : "nulls-last");
    }
    return order;
  }

  public boolean isSatisfiedBy(@Nullable Integer fileOrderId) {
    return fields.isEmpty() || Objects.equals(fileOrderId, orderId);
  }

  private static SortField readField(JsonNode field) {
    return new SortField(
        field.path("source-id").asInt(field.path("source-ids").path(0).asInt()),
        Transform.parse(Json.text(field, "transform")),
        Json.text(field, "direction").equalsIgnoreCase("desc"),
        Json.text(field, "null-order").equalsIgnoreCase("nulls-first"));
  }
}
