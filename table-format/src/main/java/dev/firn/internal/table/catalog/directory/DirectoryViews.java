package dev.firn.internal.table.catalog.directory;

import dev.firn.internal.table.catalog.CommitConflictException;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.VersionFiles;
import dev.firn.internal.table.catalog.Views;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.view.View;
import dev.firn.internal.table.view.ViewMetadata;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;

/**
 * The versions of a view are the files {@code <namespace>/<name>/view/N.json}, of which the highest
 * is current.
 */
record DirectoryViews(Storage storage, String warehouse) implements Views {
  @Override
  public List<String> list(List<String> namespace) throws IOException {
    List<String> names = new ArrayList<>();
    for (String directory : storage.listDirectories(TableName.directory(warehouse, namespace))) {
      if (!versions(directory).isEmpty()) {
        names.add(Locations.fileName(directory));
      }
    }
    return names;
  }

  @Override
  public Optional<ViewMetadata> load(TableName name) throws IOException {
    List<Integer> versions = versions(directory(name));
    return versions.isEmpty()
        ? Optional.empty()
        : Optional.of(ViewMetadata.read(storage, file(name, Collections.max(versions))));
  }

  @Override
  public boolean create(TableName name, View view) throws IOException {
    return !VersionFiles.existIn(storage, directory(name) + "/metadata")
        && publish(name, ViewMetadata.first(name.newLocation(warehouse), view));
  }

  @Override
  public void replace(TableName name, View view) throws IOException {
    if (!publish(name, load(name).orElseThrow().next(view))) {
      throw new CommitConflictException("The view " + name + " was changed at the same time");
    }
  }

  @Override
  public void rename(TableName from, TableName to) {
    throw DirectoryCatalog.cannotRename();
  }

  @Override
  public void drop(TableName name) throws IOException {
    for (int version : new TreeSet<>(versions(directory(name)))) {
      storage.delete(file(name, version));
    }
    storage.deleteEmptyDirectories(directory(name));
  }

  private boolean publish(TableName name, ViewMetadata view) throws IOException {
    return storage.publish(file(name, view.versionId()), view.toBytes());
  }

  private List<Integer> versions(String directory) throws IOException {
    return storage.list(directory + "/view").stream()
        .map(Locations::fileName)
        .filter(file -> file.matches("\\d{1,9}\\.json"))
        .map(file -> Integer.valueOf(file.replace(".json", "")))
        .toList();
  }

  private String file(TableName name, int version) {
    return directory(name) + "/view/" + version + ".json";
  }

  private String directory(TableName name) {
    return TableName.directory(warehouse, name.levels());
  }
}
