package dev.firn.internal.table.catalog;

import dev.firn.internal.table.metadata.TableMetadata;
import java.util.List;

/** One atomic change to a table, in the terms of the REST protocol. It may add many snapshots. */
public record Commit(List<Requirement> requirements, List<Update> updates) {
  public Commit {
    requirements = List.copyOf(requirements);
    updates = List.copyOf(updates);
  }

  /**
   * For catalogs that write metadata themselves.
   *
   * @throws CommitConflictException if this commit does not fit {@code base}
   */
  public TableMetadata applyTo(TableMetadata base) {
    requirements.forEach(requirement -> requirement.check(base));
    TableMetadata metadata = base;
    for (Update update : updates) {
      metadata = update.applyTo(metadata);
    }
    return metadata;
  }
}
