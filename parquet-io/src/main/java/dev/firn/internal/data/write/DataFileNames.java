package dev.firn.internal.data.write;

import dev.firn.internal.table.metadata.MetadataFileNames;
import dev.firn.internal.table.storage.Locations;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names of data files. They tell cleanup whose a file is, and whether it may yet be committed. */
public final class DataFileNames {
  private static final Pattern NAME =
      Pattern.compile(
          "firn-(\\p{XDigit}{8})-([^-]+)-(\\d{1,18})-[-\\p{XDigit}]{36}\\.(?:parquet|puffin|rowmap)");

  /**
   * What a name says.
   *
   * @param tableMark as {@link MetadataFileNames#tableMark} makes it
   * @param checkpointId the first checkpoint that can hold the file; zero outside a sink
   */
  public record ParsedName(String tableMark, String ownerId, long checkpointId) {}

  private DataFileNames() {}

  /** A new id for a sink in one job graph. */
  public static String newOwnerId() {
    return HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
  }

  /** A name that no other file has. */
  public static String next(String tableUuid, String ownerId, long checkpointId) {
    return String.join(
            "-",
            "firn",
            MetadataFileNames.tableMark(tableUuid),
            ownerId,
            String.valueOf(checkpointId),
            UUID.randomUUID().toString())
        + ".parquet";
  }

  public static String nextPuffin(String tableUuid, String ownerId) {
    return next(tableUuid, ownerId, 0).replace(".parquet", ".puffin");
  }

  /** For the map from old to new positions that a rewrite keeps until it is committed. */
  public static String nextRowMap(String tableUuid, String ownerId) {
    return next(tableUuid, ownerId, 0).replace(".parquet", ".rowmap");
  }

  /** A new location for a copy of a file that Firn named. The two have the same {@link #stem}. */
  public static String copyOf(String location) {
    String random = UUID.randomUUID().toString();
    return stem(location) + random.substring(random.lastIndexOf('-') + 1) + ".parquet";
  }

  /** What a file's location shares with those of its copies, and of no other file. */
  public static String stem(String location) {
    return parse(location).isPresent()
        ? location.substring(0, location.lastIndexOf('-') + 1)
        : location;
  }

  /** Empty unless Firn named the file. */
  public static Optional<ParsedName> parse(String location) {
    Matcher name = NAME.matcher(Locations.fileName(location));
    return name.matches()
        ? Optional.of(new ParsedName(name.group(1), name.group(2), Long.parseLong(name.group(3))))
        : Optional.empty();
  }
}
