package dev.firn.internal.table.catalog.directory;

import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Catalog;
import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** One version of one table, read from its metadata file. It cannot be changed. */
public record MetadataFileCatalog(Storage storage, String location) implements Catalog {
  @Override
  public Optional<TableMetadata> load(TableName name) throws IOException {
    return storage.stat(location).isEmpty()
        ? Optional.empty()
        : Optional.of(TableMetadataJson.read(storage, location));
  }

  @Override
  public Optional<String> metadataFile(TableName name) throws IOException {
    return Optional.of(Locations.followLink(location));
  }

  @Override
  public Optional<List<TableName>> listTables(List<String> namespace) {
    return Optional.empty();
  }

  @Override
  public Storage storage(TableName name) {
    return storage;
  }

  @Override
  public TableMetadata stage(TableName name, Layout layout, TableProperties properties) {
    throw readOnly();
  }

  @Override
  public TableMetadata commitStaged(TableName name, TableMetadata staged, List<Update> updates) {
    throw readOnly();
  }

  @Override
  public TableMetadata commit(TableName name, Commit commit) {
    throw readOnly();
  }

  @Override
  public void checkWritable(TableName name, TableMetadata metadata) {
    throw readOnly();
  }

  private FirnException readOnly() {
    return new FirnException(
        location
            + " is a metadata file, which is read-only. Name the table's directory to change it");
  }
}
