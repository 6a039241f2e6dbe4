package dev.firn.internal.table.progress;

import dev.firn.internal.table.metadata.TableMetadata;
import java.util.Set;
import java.util.TreeSet;

/** The tables that have got bad records in this one's place, which an erasure must name. */
public final class Quarantines {
  private static final String PREFIX = "firn.ingest.quarantine.";

  private Quarantines() {}

  public static String property(String quarantineUuid) {
    return PREFIX + quarantineUuid;
  }

  /** Their names, as people know them. */
  public static Set<String> of(TableMetadata table) {
    return new TreeSet<>(table.properties().startingWith(PREFIX).values());
  }
}
