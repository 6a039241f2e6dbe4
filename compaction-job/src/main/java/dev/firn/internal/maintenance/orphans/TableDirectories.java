package dev.firn.internal.maintenance.orphans;

import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.MetadataHead;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.object.ObjectStorage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The directories that a table writes to, and what in them may be another table's. */
final class TableDirectories {
  private static final Pattern OWN_VERSION =
      Pattern.compile("v\\d+(\\.gz)?\\.metadata\\.json(\\.gz)?");
  private static final Pattern ANY_VERSION = Pattern.compile(".*\\.metadata\\.json(\\.gz)?");

  private final Storage storage;
  private final TableMetadata table;
  private final boolean isInDirectoryCatalog;
  private final String home;
  private final Set<String> roots = new LinkedHashSet<>();

  /** Directories with metadata that is not this table's. */
  private final Set<String> otherTables = new TreeSet<>();

  TableDirectories(Table opened) {
    storage = opened.storage();
    table = opened.metadata();
    isInDirectoryCatalog = opened.isInDirectoryCatalog();
    home = Locations.normalize(table.location());
    for (String root :
        List.of(
            home + "/data", home + "/metadata", table.dataLocation(), table.manifestLocation())) {
      roots.add(Locations.normalize(root));
    }
  }

  /** Leaves out the table's versions, which its catalog deletes in an order that matters. */
  List<String> files(Predicate<String> wanted) throws IOException {
    Set<String> found = new LinkedHashSet<>();
    Set<String> versions = new LinkedHashSet<>();
    for (String root : roots) {
      storage.walk(
          root,
          location -> {
            String name = Locations.fileName(location);
            if (ANY_VERSION.matcher(name).matches()) {
              versions.add(location);
            } else if (!Set.of("version-hint.text", ObjectStorage.PROBE).contains(name)
                && !name.endsWith(".crc")
                && wanted.test(location)) {
              found.add(location);
            }
          });
    }
    for (String version : found.isEmpty() ? Set.<String>of() : versions) {
      String directory = parent(version);
      if (isOfAnotherTable(version)) {
        otherTables.add(directory.endsWith("/metadata") ? parent(directory) : directory);
      }
    }
    return new ArrayList<>(found);
  }

  /** The names that another kind of catalog gives mean that it has a table here too. */
  private boolean isOfAnotherTable(String version) throws IOException {
    String name = Locations.fileName(version);
    boolean numbered = OWN_VERSION.matcher(name).matches();
    if (isInDirectoryCatalog) {
      return !numbered || !parent(version).equals(home + "/metadata");
    }
    if (table.metadataLog().stream()
        .anyMatch(entry -> Locations.fileName(entry.metadataFile()).equals(name))) {
      return false;
    }
    return numbered
        || (MetadataHead.uuid(storage, version)
                .filter(uuid -> !uuid.equalsIgnoreCase(table.uuid()))
                .isPresent()
            && !isOfLostCreation(version));
  }

  /**
   * When writers race to create a table, a server may leave the loser's first version beside the
   * winner's. A table that has any rows has a version with a snapshot too.
   */
  private boolean isOfLostCreation(String version) throws IOException {
    return Locations.fileName(version).startsWith("00000-")
        && Locations.isSame(parent(version), table.manifestLocation())
        && MetadataHead.readIfWhole(storage, version)
            .map(root -> root.path("snapshots").isEmpty())
            .orElse(true);
  }

  /** For a location that {@link #files} found. {@code marked} says that it names this table. */
  Optional<String> doubtAbout(String location, boolean marked) throws IOException {
    // Even a marked file may be in use there: a table can be registered in a second catalog.
    Optional<String> other =
        otherTables.stream().filter(directory -> location.startsWith(directory + "/")).findFirst();
    if (other.isPresent()) {
      return Optional.of(other.get() + " holds the metadata of another table");
    }
    return marked || Locations.isWithin(parent(location), home)
        ? Optional.empty()
        : Optional.of("outside the table's directory, where other tables may write too");
  }

  private static String parent(String location) {
    return location.substring(0, location.lastIndexOf('/'));
  }
}
