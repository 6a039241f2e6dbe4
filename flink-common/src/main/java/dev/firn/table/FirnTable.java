package dev.firn.table;

import dev.firn.PublicApi;
import dev.firn.internal.table.TableAddress;
import java.io.Serializable;

/**
 * Names an Iceberg table for a sink, a source or the compaction job. The table need not exist yet.
 */
@PublicApi
public final class FirnTable implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String location;

  private FirnTable(String location) {
    this.location = location;
  }

  /**
   * The table in a directory, which every process of the job must see at the same path.
   *
   * @param path a plain path or a {@code file:///} URI; a metadata file opens the table read-only
   */
  public static FirnTable at(String path) {
    return new FirnTable(TableAddress.of(path).location());
  }

  /** The path as an absolute URI. */
  public String location() {
    return location;
  }

  @Override
  public String toString() {
    return location;
  }
}
