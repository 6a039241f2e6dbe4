package dev.firn.internal.table.metadata;

import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names of manifests and manifest lists. They tell cleanup that Firn wrote a file, and for whom.
 */
public final class MetadataFileNames {
  private static final Pattern NAME =
      Pattern.compile("(?:snap-\\d+-)?firn-(\\p{XDigit}{8})-[-\\p{XDigit}]{36}(?:-m0)?\\.avro");
  private static final Pattern ANY_NAME =
      Pattern.compile("(?:snap-\\d+-)?firn-(\\p{XDigit}{8})-.+");

  private MetadataFileNames() {}

  /** Stands for a table in the names of its files, since tables can share a directory. */
  public static String tableMark(String tableUuid) {
    return HexFormat.of().toHexDigits(tableUuid.toLowerCase(Locale.ROOT).hashCode());
  }

  /** The table's mark in a name, if Firn chose that name. */
  public static Optional<String> tableMarkIn(String fileName) {
    Matcher name = NAME.matcher(fileName);
    return name.matches() ? Optional.of(name.group(1)) : Optional.empty();
  }

  /** The same for any kind of file, data files included. */
  public static Optional<String> tableMarkInAny(String fileName) {
    Matcher name = ANY_NAME.matcher(fileName);
    return name.matches() ? Optional.of(name.group(1)) : Optional.empty();
  }

  public static String manifest(TableMetadata table) {
    return table.manifestLocation() + "/" + unique(table) + "-m0.avro";
  }

  public static String manifestList(TableMetadata table, long snapshotId) {
    return table.manifestLocation() + "/snap-" + snapshotId + "-" + unique(table) + ".avro";
  }

  private static String unique(TableMetadata table) {
    return "firn-" + tableMark(table.uuid()) + "-" + UUID.randomUUID();
  }
}
