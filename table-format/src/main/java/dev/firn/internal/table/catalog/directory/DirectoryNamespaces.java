package dev.firn.internal.table.catalog.directory;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Namespaces;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.VersionFiles;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A namespace is a directory. A file in it holds its properties, and keeps it there while it is
 * empty.
 */
record DirectoryNamespaces(Storage storage, String warehouse) implements Namespaces {
  @Override
  public List<String> list() throws IOException {
    List<String> names = new ArrayList<>();
    for (String directory : storage.listDirectories(warehouse)) {
      if (!Locations.fileName(directory).startsWith(".")
          && !VersionFiles.existIn(storage, directory + "/metadata")) {
        names.add(Locations.fileName(directory));
      }
    }
    return names;
  }

  @Override
  public Optional<Map<String, String>> load(List<String> namespace) throws IOException {
    String directory = TableName.directory(warehouse, namespace);
    try {
      return Optional.of(
          Json.map(
              Json.parse(new String(storage.readAll(file(namespace)), UTF_8)),
              "properties",
              JsonNode::asText));
    } catch (NoSuchFileException e) {
      return storage.stat(directory).isEmpty() && storage.listDirectories(directory).isEmpty()
          ? Optional.empty()
          : Optional.of(Map.of());
    }
  }

  @Override
  public boolean create(List<String> namespace, Map<String, String> properties) throws IOException {
    return load(namespace).isEmpty() && storage.publish(file(namespace), content(properties));
  }

  @Override
  public void setProperties(List<String> namespace, Map<String, String> properties)
      throws IOException {
    storage.replace(
        file(namespace),
        content(new TableProperties(load(namespace).orElse(Map.of())).with(properties).asMap()));
  }

  @Override
  public void drop(List<String> namespace) throws IOException {
    String directory = TableName.directory(warehouse, namespace);
    List<String> others = new ArrayList<>();
    storage.walk(directory, others::add);
    others.remove(file(namespace));
    if (!others.isEmpty()) {
      throw new FirnException(
          "The directory of the database still holds files, such as "
              + others.get(0)
              + ". Move or delete them first");
    }
    storage.delete(file(namespace));
    storage.deleteEmptyDirectories(directory);
  }

  private String file(List<String> namespace) {
    return TableName.directory(warehouse, namespace) + "/.firn-namespace.json";
  }

  private static byte[] content(Map<String, String> properties) {
    ObjectNode root = Json.object();
    properties.forEach(root.putObject("properties")::put);
    return root.toString().getBytes(UTF_8);
  }
}
