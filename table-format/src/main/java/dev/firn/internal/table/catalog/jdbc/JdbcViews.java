package dev.firn.internal.table.catalog.jdbc;

import dev.firn.internal.table.catalog.CommitConflictException;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.Views;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.view.View;
import dev.firn.internal.table.view.ViewMetadata;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A row names a view's metadata file, as one does a table's.
 *
 * @param locations says where a new view goes
 */
record JdbcViews(
    CatalogRows rows, Storage storage, Function<TableName, String> locations, Ownership ownership)
    implements Views {
  /** Says whether the catalog may delete a metadata file. */
  interface Ownership {
    boolean isOwn(String file) throws IOException;
  }

  @Override
  public List<String> list(List<String> namespace) throws IOException {
    return rows.names(namespace);
  }

  @Override
  public Optional<ViewMetadata> load(TableName name) throws IOException {
    Optional<String> location = rows.metadataLocation(name);
    return location.isEmpty()
        ? Optional.empty()
        : Optional.of(ViewMetadata.read(storage, location.get()));
  }

  @Override
  public boolean create(TableName name, View view) throws IOException {
    String file = write(ViewMetadata.first(locations.apply(name), view));
    boolean created = rows.insert(name, file);
    if (!created) {
      storage.deleteQuietly(List.of(file));
    }
    return created;
  }

  @Override
  public void replace(TableName name, View view) throws IOException {
    String previous = rows.metadataLocation(name).orElseThrow();
    String file = write(ViewMetadata.read(storage, previous).next(view));
    if (!rows.swap(name, previous, file)) {
      storage.deleteQuietly(List.of(file));
      throw new CommitConflictException("The view " + name + " was changed at the same time");
    }
  }

  @Override
  public void rename(TableName from, TableName to) throws IOException {
    rows.rename(from, to);
  }

  @Override
  public void drop(TableName name) throws IOException {
    Optional<String> file = rows.metadataLocation(name);
    if (file.isPresent() && !rows.delete(name, file.get())) {
      throw new CommitConflictException("The view " + name + " was changed at the same time");
    }
    if (file.isPresent() && ownership.isOwn(file.get())) {
      storage.deleteQuietly(List.of(file.get()));
    }
  }

  private String write(ViewMetadata view) throws IOException {
    String location =
        JdbcCatalog.fileName(view.location() + "/metadata", view.versionId() - 1, false);
    storage.write(location, view.toBytes());
    return location;
  }
}
