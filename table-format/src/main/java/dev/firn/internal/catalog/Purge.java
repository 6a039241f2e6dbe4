package dev.firn.internal.catalog;

import dev.firn.internal.commit.MetadataFileNames;
import dev.firn.internal.manifest.ManifestFile;
import dev.firn.internal.manifest.ManifestLists;
import dev.firn.internal.manifest.ManifestReader;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.storage.Locations;
import dev.firn.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Deletes the files of a table that has been dropped. It goes by what the table names, since
 * another table may share its directory, and leaves what lies elsewhere, such as adopted files.
 */
public final class Purge {
  private final Storage storage;
  private final TableMetadata table;

  private Purge(Storage storage, TableMetadata table) {
    this.storage = storage;
    this.table = table;
  }

  /** Does nothing for a table that shares its files, as {@code gc.enabled} says. */
  public static void run(Storage storage, TableMetadata table, String... otherFiles)
      throws IOException {
    if (table.mayDeleteFiles()) {
      new Purge(storage, table).run(List.of(otherFiles));
    }
  }

  private void run(List<String> otherFiles) throws IOException {
    Set<String> metadata = new LinkedHashSet<>(otherFiles);
    metadata.addAll(table.statisticsFiles());
    table.metadataLog().forEach(entry -> metadata.add(entry.metadataFile()));
    for (Snapshot snapshot : table.history().snapshots().values()) {
      try {
        for (ManifestFile manifest : ManifestLists.read(storage, snapshot)) {
          if (metadata.add(manifest.location())) {
            List<String> files = new ArrayList<>();
            ManifestReader.forEachLive(
                storage,
                table.layout(),
                List.of(manifest),
                entry -> files.add(entry.file().location()));
            delete(files);
          }
        }
      } catch (NoSuchFileException e) {
        // A damaged table must not be one that cannot be dropped.
      }
      Optional.ofNullable(snapshot.manifestList()).ifPresent(metadata::add);
    }
    delete(metadata);
    deleteUncommitted();
    storage.deleteEmptyDirectories(table.location());
  }

  private void delete(Collection<String> files) {
    storage.deleteQuietly(
        files.stream()
            .filter(
                file -> isWithin(file, table.location()) || isWithin(file, table.dataLocation()))
            .toList());
  }

  private void deleteUncommitted() throws IOException {
    String mark = "firn-" + MetadataFileNames.tableMark(table.uuid()) + "-";
    List<String> marked = new ArrayList<>();
    for (String directory : List.of(table.dataLocation(), table.manifestLocation())) {
      storage.walk(
          directory,
          file -> {
            if (Locations.fileName(file).contains(mark)) {
              marked.add(file);
            }
          });
    }
    storage.deleteQuietly(marked);
  }

  private static boolean isWithin(String file, String directory) {
    return Locations.normalize(file).startsWith(Locations.normalize(directory) + "/");
  }
}
