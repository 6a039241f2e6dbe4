package dev.firn.internal.table.catalog.rest;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;

/** The row filter and the column masks that a server may demand of whoever reads a table. */
final class ReadRestrictions {
  private static final String ROW_FILTER = "required-row-filter";

  private ReadRestrictions() {}

  /** Whether the answer to loading a table has any. One of an unknown kind counts too. */
  static boolean areIn(JsonNode answer) {
    JsonNode restrictions = answer.path("read-restrictions");
    return restrictions.isObject()
        ? restrictions.propertyStream().anyMatch(ReadRestrictions::restricts)
        : !isEmpty(restrictions);
  }

  private static boolean restricts(Map.Entry<String, JsonNode> restriction) {
    JsonNode value = restriction.getValue();
    return !isEmpty(value) && !(restriction.getKey().equals(ROW_FILTER) && isAlwaysTrue(value));
  }

  private static boolean isEmpty(JsonNode value) {
    return value.isMissingNode() || value.isNull() || (value.isContainerNode() && value.isEmpty());
  }

  /** The protocol has both spellings. */
  private static boolean isAlwaysTrue(JsonNode filter) {
    return filter.booleanValue() || filter.path("type").asText().equals("true");
  }
}
