package dev.firn.internal.catalog;

import java.util.List;

/** A table's name within a catalog. */
public record TableName(List<String> namespace, String name) {
  public TableName {
    namespace = List.copyOf(namespace);
  }

  public static TableName of(String name) {
    return new TableName(List.of(), name);
  }
}
