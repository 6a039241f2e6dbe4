package dev.firn.internal.table.catalog;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The namespaces of a catalog, each named by its levels. */
public interface Namespaces {
  /** The names of those of one level. */
  List<String> list() throws IOException;

  /** Its properties; empty if it does not exist. */
  Optional<Map<String, String>> load(List<String> namespace) throws IOException;

  /** Returns false if it exists. */
  boolean create(List<String> namespace, Map<String, String> properties) throws IOException;

  void setProperties(List<String> namespace, Map<String, String> properties) throws IOException;

  /** For one that has no tables or views. */
  void drop(List<String> namespace) throws IOException;
}
