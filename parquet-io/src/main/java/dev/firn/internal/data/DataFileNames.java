package dev.firn.internal.data;

import java.util.HexFormat;
import java.util.UUID;

/** Names of data files. They tell cleanup whose a file is, and whether it may yet be committed. */
public final class DataFileNames {
  private DataFileNames() {}

  /** A new id for whoever will commit the files: a sink in one job graph, or a compaction. */
  public static String newOwnerId() {
    return HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
  }

  /**
   * A name that no other file has.
   *
   * @param checkpointId the first checkpoint that can hold the file; zero outside a sink
   */
  public static String next(String ownerId, long checkpointId) {
    return "firn-" + ownerId + "-" + checkpointId + "-" + UUID.randomUUID() + ".parquet";
  }
}
