package dev.firn.internal.jdbc;

import dev.firn.internal.metadata.TableMetadataJson;
import dev.firn.internal.storage.Locations;
import dev.firn.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a catalog that was copied along with its tables still name the original's metadata
 * files. It gives itself away by having the same files itself, which a table that merely lies
 * outside the warehouse does not.
 */
record CopiedWarehouse(Storage storage, @Nullable String warehouse) {
  /** The copy of a row's metadata file in the warehouse, or else that file itself. */
  String find(String file) throws IOException {
    if (warehouse == null || Locations.isWithin(file, warehouse)) {
      return file;
    }
    // Where the original warehouse ended is unknown, so each ending of the path is tried.
    for (String head = Locations.parent(Locations.parent(Locations.parent(file)));
        head.contains("/") && !head.endsWith("/");
        head = Locations.parent(head)) {
      Optional<String> twin = twin(file, warehouse + file.substring(head.length()));
      if (twin.isPresent()) {
        return twin.get();
      }
    }
    return file;
  }

  private Optional<String> twin(String file, String candidate) throws IOException {
    try {
      // A name such as v1.metadata.json may as well be that of an unrelated table.
      return storage.stat(candidate).isPresent()
              && Locations.isWithin(
                  file, TableMetadataJson.read(storage, candidate).manifestLocation())
          ? Optional.of(candidate)
          : Optional.empty();
    } catch (FileSystemException notOurs) {
      // A user of one table need not have access to the warehouse.
      return Optional.empty();
    }
  }
}
