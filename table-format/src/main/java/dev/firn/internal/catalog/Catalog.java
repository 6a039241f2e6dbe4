package dev.firn.internal.catalog;

import dev.firn.internal.metadata.Layout;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.metadata.TableProperties;
import java.io.IOException;
import java.util.Optional;

/** Keeps the current version of tables. An instance belongs to one thread at a time. */
public interface Catalog {
  Optional<TableMetadata> load(TableName name) throws IOException;

  /**
   * Creates a table.
   *
   * @throws CommitConflictException if it exists
   */
  TableMetadata create(TableName name, Layout layout, TableProperties properties)
      throws IOException;

  /**
   * Applies a commit to the current version, wholly or not at all. After any exception but the
   * second below, nothing has changed.
   *
   * @throws CommitConflictException if a requirement fails, or another writer is faster
   * @throws CommitUnknownException if the commit may have been applied, or may yet be
   */
  TableMetadata commit(TableName name, Commit commit) throws IOException;

  /** Refuses a table that this catalog could read but must not change. */
  default void checkWritable(TableName name, TableMetadata metadata) throws IOException {}
}
