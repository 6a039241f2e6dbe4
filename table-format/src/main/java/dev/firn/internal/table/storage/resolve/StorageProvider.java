package dev.firn.internal.table.storage.resolve;

import dev.firn.internal.table.storage.Storage;

/** Reaches the schemes that this module has no storage of its own for. Found as a Java service. */
public interface StorageProvider {
  Storage storage();
}
