package dev.firn.internal.flink.options;

import dev.firn.FirnException;
import dev.firn.internal.data.format.parquet.write.ParquetSettings;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.text.StoredSecrets;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The table properties that a declaration may set. A wrong one would outlive the job that set it.
 */
public final class KnownProperties {
  public static final String COLUMN_METRICS = "write.metadata.metrics.column.";

  public static final String DISTRIBUTION_MODE = "write.distribution-mode";
  public static final String HEARTBEAT_CHECKPOINTS = "flink.max-continuous-empty-commits";

  public static final String UPSERT = "write.upsert.enabled";

  public static final String PARTITION_MAX_AGE = "firn.partition.max-age-ms";

  /** Whole numbers, each with its least value. */
  private static final Map<String, Integer> NUMBERS =
      Map.ofEntries(
          Map.entry("commit.manifest.min-count-to-merge", 0),
          Map.entry("commit.manifest.target-size-bytes", 1),
          Map.entry("commit.retry.max-wait-ms", 0),
          Map.entry("commit.retry.min-wait-ms", 0),
          Map.entry("commit.retry.num-retries", 0),
          Map.entry("commit.retry.total-timeout-ms", 0),
          Map.entry(TableMetadata.MAX_SNAPSHOTS, 1),
          Map.entry(PARTITION_MAX_AGE, 0),
          Map.entry(HEARTBEAT_CHECKPOINTS, 1),
          Map.entry("history.expire.max-ref-age-ms", 1),
          Map.entry("history.expire.max-snapshot-age-ms", 0),
          Map.entry("history.expire.min-snapshots-to-keep", 1),
          Map.entry("write.metadata.previous-versions-max", 0));

  private static final Set<String> FLAGS =
      Set.of(
          "commit.manifest-merge.enabled",
          "gc.enabled",
          UPSERT,
          "write.object-storage.enabled",
          "write.object-storage.partitioned-paths",
          "write.metadata.delete-after-commit.enabled");

  /** Those that are not checked below are checked by a writer, before a table is created. */
  private static final Set<String> OTHERS =
      Set.of(
          "comment",
          "format-version",
          "write.data.path",
          DISTRIBUTION_MODE,
          "write.metadata.metrics.default",
          "write.metadata.metrics.max-inferred-column-defaults",
          "write.parquet.compression-codec",
          "write.parquet.compression-level",
          "write.parquet.dict-size-bytes",
          "write.parquet.page-row-limit",
          "write.parquet.page-size-bytes",
          "write.parquet.row-group-size-bytes",
          "write.target-file-size-bytes");

  private KnownProperties() {}

  public static Set<String> names() {
    return Stream.of(NUMBERS.keySet(), FLAGS, OTHERS)
        .flatMap(Set::stream)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public static boolean contains(String key) {
    return names().contains(key) || key.startsWith(COLUMN_METRICS);
  }

  /** Apache Iceberg's writers refuse a table whose codec is spelled "none". */
  public static Map<String, String> spelled(Map<String, String> properties) {
    Map<String, String> spelled = new HashMap<>(properties);
    spelled.computeIfPresent(
        ParquetSettings.CODEC,
        (key, codec) -> codec.strip().equalsIgnoreCase("none") ? "uncompressed" : codec.strip());
    return Map.copyOf(spelled);
  }

  public static void check(TableProperties properties) {
    StoredSecrets.refuse(properties.asMap());
    for (String key : properties.asMap().keySet()) {
      if (!contains(key)) {
        throw new FirnException(
            "Unknown table property '"
                + key
                + "'. The known ones are: "
                + String.join(", ", names()));
      }
    }
    NUMBERS.forEach((key, least) -> properties.number(key, least, least));
    FLAGS.forEach(key -> properties.flag(key, false));
    // Other engines read this one too, and know no other values.
    if (!properties.get(DISTRIBUTION_MODE).orElse("none").matches("(?i)none|hash|range")) {
      throw properties.invalid(DISTRIBUTION_MODE, "none, hash or range");
    }
    properties
        .get("write.data.path")
        .ifPresent(
            path -> {
              if (!Locations.normalize(path).equals(path.replaceFirst("/+$", ""))) {
                throw properties.invalid("write.data.path", "an absolute URI");
              }
            });
  }
}
