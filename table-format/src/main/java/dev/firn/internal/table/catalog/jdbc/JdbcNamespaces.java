package dev.firn.internal.table.catalog.jdbc;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Namespaces;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A namespace exists if it has a property, or if it or one within it has a table or a property. */
record JdbcNamespaces(CatalogTables tables) implements Namespaces {
  private static final String KEY = " WHERE catalog_name = ? AND namespace = ?";
  private static final String EXISTS = "exists";

  @Override
  public List<String> list() throws IOException {
    return all().stream()
        .map(name -> name.replaceFirst("(?s)\\..*", ""))
        .filter(name -> !name.isEmpty())
        .distinct()
        .toList();
  }

  @Override
  public Optional<Map<String, String>> load(List<String> namespace) throws IOException {
    Map<String, String> properties = stored(namespace);
    String prefix = CatalogTables.join(namespace) + ".";
    if (properties.isEmpty() && all().stream().noneMatch(name -> (name + ".").startsWith(prefix))) {
      return Optional.empty();
    }
    properties.remove(EXISTS);
    return Optional.of(properties);
  }

  @Override
  public boolean create(List<String> namespace, Map<String, String> properties) throws IOException {
    tables.create();
    boolean created = stored(namespace).isEmpty() && insert(namespace, EXISTS, "true");
    if (created) {
      setProperties(namespace, properties);
    }
    return created;
  }

  @Override
  public void setProperties(List<String> namespace, Map<String, String> properties)
      throws IOException {
    for (Map.Entry<String, String> property : properties.entrySet()) {
      if (!insert(namespace, property.getKey(), property.getValue())) {
        tables.database.change(
            "UPDATE iceberg_namespace_properties SET property_value = ?"
                + KEY
                + " AND property_key = ?",
            List.of(
                property.getValue(),
                tables.catalog,
                CatalogTables.join(namespace),
                property.getKey()));
      }
    }
  }

  @Override
  public void drop(List<String> namespace) throws IOException {
    String name = CatalogTables.join(namespace);
    Optional<String> inner =
        all().stream().filter(other -> other.startsWith(name + ".")).findFirst();
    if (inner.isPresent()) {
      throw new FirnException("The database " + name + " still holds the database " + inner.get());
    }
    tables.database.change(
        "DELETE FROM iceberg_namespace_properties" + KEY, List.of(tables.catalog, name));
  }

  private boolean insert(List<String> namespace, String key, String value) throws IOException {
    return tables.database.change(
        "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) VALUES (?, ?, ?, ?)",
        List.of(tables.catalog, CatalogTables.join(namespace), key, value));
  }

  private Map<String, String> stored(List<String> namespace) throws IOException {
    Map<String, String> properties = new HashMap<>();
    tables
        .query(
            "SELECT property_key, property_value FROM iceberg_namespace_properties" + KEY,
            List.of(tables.catalog, CatalogTables.join(namespace)))
        .forEach(row -> properties.put(row.get(0), row.get(1)));
    return properties;
  }

  private List<String> all() throws IOException {
    return tables
        .query(
            "SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ? UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?",
            List.of(tables.catalog, tables.catalog))
        .stream()
        .map(row -> row.get(0))
        .toList();
  }
}
