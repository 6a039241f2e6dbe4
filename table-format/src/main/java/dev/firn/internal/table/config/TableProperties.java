package dev.firn.internal.table.config;

import dev.firn.FirnException;
import java.io.Serializable;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A table's properties, and the declarations of those that users can set. */
public record TableProperties(Map<String, String> asMap) implements Serializable {
  public static final TableProperties NONE = new TableProperties(Map.of());

  public static final Option<Integer> FORMAT_VERSION =
      Option.integer("format-version", 2, 3)
          .byDefault(2)
          .meaning(
              "`2` or `3`. Version 3 adds deletion vectors, row lineage and nanoseconds, but fewer engines read it. `ALTER TABLE` can upgrade a table.");
  public static final Option<String> LOCATION =
      Option.text("location")
          .defaultShownAs("the catalog's choice")
          .meaning(
              "Where a new table's files go. It cannot be changed, or set in a directory catalog.");
  public static final Option<String> COMMENT =
      Option.text("comment").meaning("A description of the table.");
  public static final Option<Long> TARGET_FILE_SIZE =
      Option.number("write.target-file-size-bytes", 1)
          .byDefault(512 << 20)
          .defaultShownAs("512 MiB")
          .meaning("The target size of data files, for writers and compaction.");
  public static final Option<String> DISTRIBUTION_MODE =
      Option.of(
              "write.distribution-mode",
              "none, hash or range",
              text -> text,
              text -> text.matches("(?i)none|hash|range"))
          .defaultShownAs("`adaptive`")
          .meaning(
              "The sink's default [distribution mode](reference/sink.md#distribution-modes). Other engines do not know `adaptive`, so store `range` instead.");
  public static final Option<Long> HEARTBEAT_CHECKPOINTS =
      Option.number("flink.max-continuous-empty-commits", 1)
          .byDefault(10)
          .meaning(
              "After this many checkpoints without rows, the sink commits its [watermark](concepts/event-time.md#how-completeness-advances) in an empty snapshot.");
  public static final Option<String> DATA_PATH =
      Option.text("write.data.path")
          .defaultShownAs("`data/`")
          .meaning("Where data files go, as a URI.");
  public static final Option<Boolean> OBJECT_STORAGE =
      Option.flag("write.object-storage.enabled")
          .byDefault(false)
          .meaning("Puts a hash of each data file's name before its partition path.");
  public static final Option<Boolean> PARTITIONED_PATHS =
      Option.flag("write.object-storage.partitioned-paths")
          .byDefault(true)
          .meaning("With `write.object-storage.enabled`, `false` omits the partition path.");
  public static final Option<String> PARQUET_CODEC =
      Option.text("write.parquet.compression-codec")
          .byDefault("zstd")
          .meaning("`zstd`, `snappy`, `gzip`, or `uncompressed` (also `none`).");
  public static final Option<Integer> PARQUET_LEVEL =
      Option.integer("write.parquet.compression-level", -22, 22)
          .defaultShownAs("1 or 3 for zstd, 6 for gzip")
          .meaning(
              "From -22 to 22 for zstd, and from 0 to 9 for gzip. By default a column gets zstd level 1, or level 3 if that makes it over 2% smaller.");
  public static final Option<Long> ROW_GROUP_SIZE =
      Option.number("write.parquet.row-group-size-bytes", 1)
          .byDefault(128 << 20)
          .defaultShownAs("128 MiB")
          .meaning(
              "The target size of a row group. It is smaller if the writer is short of memory.");
  public static final Option<Integer> PAGE_SIZE =
      Option.integer("write.parquet.page-size-bytes", 1, 1 << 28)
          .byDefault(1 << 20)
          .defaultShownAs("1 MiB")
          .meaning("The approximate size of a page.");
  public static final Option<Integer> PAGE_ROW_LIMIT =
      Option.integer("write.parquet.page-row-limit", 1)
          .byDefault(20_000)
          .meaning("The maximum number of rows in a page.");
  public static final Option<Integer> DICTIONARY_SIZE =
      Option.integer("write.parquet.dict-size-bytes", 1, 1 << 28)
          .byDefault(2 << 20)
          .defaultShownAs("2 MiB")
          .meaning(
              "The maximum size of a dictionary. Beyond it, the column uses plain encoding until the next row group.");
  public static final Option<String> DEFAULT_METRICS =
      Option.text("write.metadata.metrics.default")
          .defaultShownAs("`truncate(16)`")
          .meaning(
              "The column statistics in manifests: `none`, `counts`, `truncate(N)` or `full`.");
  public static final Option<String> COLUMN_METRICS =
      Option.text("write.metadata.metrics.column.").meaning("The statistics for one column.");
  public static final Option<Long> COLUMNS_WITH_METRICS =
      Option.number("write.metadata.metrics.max-inferred-column-defaults", 0)
          .byDefault(100)
          .meaning(
              "The number of columns that get statistics if `write.metadata.metrics.default` is not set.");
  public static final Option<Boolean> DELETE_AFTER_COMMIT =
      Option.flag("write.metadata.delete-after-commit.enabled")
          .byDefault(false)
          .defaultShownAs("`true` in tables that Firn creates")
          .meaning("Whether commits delete old metadata files.");
  public static final Option<Integer> PREVIOUS_VERSIONS =
      Option.integer("write.metadata.previous-versions-max", 0)
          .byDefault(100)
          .meaning("The number of old metadata files to keep.");
  public static final Option<Boolean> MANIFEST_MERGE =
      Option.flag("commit.manifest-merge.enabled")
          .byDefault(true)
          .meaning("Whether commits merge small manifests.");
  public static final Option<Long> MANIFEST_MERGE_COUNT =
      Option.number("commit.manifest.min-count-to-merge", 0)
          .byDefault(100)
          .meaning(
              "Small manifests are merged when there are this many. A manifest larger than all smaller ones together is left out.");
  public static final Option<Long> MANIFEST_SIZE =
      Option.number("commit.manifest.target-size-bytes", 1)
          .byDefault(8 << 20)
          .defaultShownAs("8 MiB")
          .meaning("The target size of a merged manifest.");
  public static final Option<Long> COMMIT_RETRIES =
      Option.number("commit.retry.num-retries", 0)
          .byDefault(Long.MAX_VALUE)
          .defaultShownAs("no limit")
          .meaning(
              "The maximum number of commit retries. There is no default limit, because giving up restarts the job.");
  public static final Option<Integer> COMMIT_MIN_WAIT =
      Option.integer("commit.retry.min-wait-ms", 0)
          .byDefault(10)
          .meaning("The first wait between attempts.");
  public static final Option<Integer> COMMIT_MAX_WAIT =
      Option.integer("commit.retry.max-wait-ms", 0)
          .byDefault(5_000)
          .meaning("The longest wait between attempts.");
  public static final Option<Long> COMMIT_TIMEOUT =
      Option.number("commit.retry.total-timeout-ms", 0)
          .byDefault(Duration.ofMinutes(30).toMillis())
          .defaultShownAs("30 minutes")
          .meaning("How long a commit is retried.");
  public static final Option<Long> MAX_SNAPSHOT_AGE =
      Option.number("history.expire.max-snapshot-age-ms", 0)
          .byDefault(Duration.ofDays(5).toMillis())
          .defaultShownAs("5 days")
          .meaning("The age at which snapshots [expire](concepts/maintenance.md#snapshot-expiry).");
  public static final Option<Integer> MIN_SNAPSHOTS =
      Option.integer("history.expire.min-snapshots-to-keep", 1)
          .byDefault(1)
          .meaning("How many snapshots of each branch are kept, whatever their age.");
  public static final Option<Long> MAX_REF_AGE =
      Option.number("history.expire.max-ref-age-ms", 1)
          .byDefault(Long.MAX_VALUE)
          .defaultShownAs("no limit")
          .meaning("The age at which tags, and branches other than `main`, expire.");
  public static final Option<Boolean> UPSERT =
      Option.flag("write.upsert.enabled")
          .defaultShownAs("`true` with a primary key")
          .meaning("Whether an insert [replaces](how-to/upserts.md) the row with the same key.");
  public static final Option<String> SEQUENCE_FIELD =
      Option.text("sequence.field")
          .meaning(
              "Comma-separated columns. For each key, the change with the [highest values](how-to/upserts.md#handle-out-of-order-changes) wins.");
  public static final Option<Long> TOMBSTONE_MAX_AGE =
      Option.number("firn.tombstone.max-age-ms", 0)
          .byDefault(Duration.ofDays(1).toMillis())
          .defaultShownAs("1 day")
          .meaning("How long a deleted key is remembered, so that older changes are ignored.");
  public static final Option<String> SOFT_DELETE_COLUMN =
      Option.text("firn.soft-delete.column")
          .meaning(
              "The `timestamptz` column for [soft deletes](how-to/mirror-database.md#keep-deleted-rows). A delete with a value in this column only sets that value.");
  public static final Option<Boolean> UNCHANGED_VALUES =
      Option.flag("firn.unchanged-values")
          .byDefault(false)
          .meaning(
              "Whether changes may omit [unchanged TOAST values](how-to/mirror-database.md#unchanged-toast-values), as Debezium's do.");
  public static final Option<Long> KEY_CHANGE_MAX_WAIT =
      Option.number("firn.key-change.max-wait-ms", 0)
          .byDefault(Duration.ofDays(1).toMillis())
          .defaultShownAs("1 day")
          .meaning(
              "How long the delete or insert of a [key change](how-to/mirror-database.md#primary-key-changes) waits for the other.");
  public static final Option<MergeEngine> MERGE_ENGINE =
      Option.choice(
              "merge-engine",
              "deduplicate or partial-update",
              Map.of(
                  "deduplicate",
                  MergeEngine.DEDUPLICATE,
                  "partial-update",
                  MergeEngine.PARTIAL_UPDATE))
          .byDefault(MergeEngine.DEDUPLICATE)
          .defaultShownAs("`deduplicate`")
          .meaning(
              "`deduplicate`, or `partial-update`, with which a null [keeps the stored value](how-to/upserts.md#update-some-columns-only).");
  public static final Option<Boolean> GC_ENABLED =
      Option.flag("gc.enabled")
          .byDefault(true)
          .meaning(
              "When `false`, no snapshots expire, and neither orphan files nor a dropped table's files are deleted.");
  public static final Option<Long> MAX_SNAPSHOTS =
      Option.number("firn.history.max-snapshots", 1)
          .byDefault(Long.MAX_VALUE)
          .defaultShownAs("2,000 in tables that Firn creates")
          .meaning(
              "The [maximum number of snapshots](concepts/maintenance.md#snapshot-expiry) that expiry keeps.");
  public static final Option<Long> PARTITION_MAX_AGE =
      Option.number("firn.partition.max-age-ms", 0)
          .defaultShownAs("no limit")
          .meaning(
              "The age at which maintenance [drops partitions](how-to/maintain-tables.md#drop-old-partitions).");

  public static final Option<Boolean> PUBLISH_DELTA =
      Option.flag("firn.publish.delta")
          .byDefault(false)
          .meaning(
              "Whether maintenance keeps a log for [Delta Lake readers](how-to/publish-delta.md).");

  public static final Options KNOWN =
      Options.of(
          FORMAT_VERSION,
          LOCATION,
          COMMENT,
          TARGET_FILE_SIZE,
          DISTRIBUTION_MODE,
          HEARTBEAT_CHECKPOINTS,
          DATA_PATH,
          OBJECT_STORAGE,
          PARTITIONED_PATHS,
          PARQUET_CODEC,
          PARQUET_LEVEL,
          ROW_GROUP_SIZE,
          PAGE_SIZE,
          PAGE_ROW_LIMIT,
          DICTIONARY_SIZE,
          DEFAULT_METRICS,
          COLUMN_METRICS,
          COLUMNS_WITH_METRICS,
          DELETE_AFTER_COMMIT,
          PREVIOUS_VERSIONS,
          MANIFEST_MERGE,
          MANIFEST_MERGE_COUNT,
          MANIFEST_SIZE,
          COMMIT_RETRIES,
          COMMIT_MIN_WAIT,
          COMMIT_MAX_WAIT,
          COMMIT_TIMEOUT,
          MAX_SNAPSHOT_AGE,
          MIN_SNAPSHOTS,
          MAX_REF_AGE,
          UPSERT,
          SEQUENCE_FIELD,
          TOMBSTONE_MAX_AGE,
          MERGE_ENGINE,
          SOFT_DELETE_COLUMN,
          UNCHANGED_VALUES,
          KEY_CHANGE_MAX_WAIT,
          GC_ENABLED,
          MAX_SNAPSHOTS,
          PARTITION_MAX_AGE,
          PUBLISH_DELTA);

  public TableProperties {
    asMap = Collections.unmodifiableMap(new TreeMap<>(asMap));
  }

  public Optional<String> get(String key) {
    return Optional.ofNullable(asMap.get(key));
  }

  public Map<String, String> startingWith(String prefix) {
    return asMap.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(prefix))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** The value that is set, or else the default. */
  public <T> T get(Option<T> property) {
    return property.get(asMap);
  }

  /** The value that is set, and never the default. */
  public <T> Optional<T> find(Option<T> property) {
    return property.find(asMap);
  }

  /** Whether Nessie served the table. It marks every version with the id of its own commit. */
  public boolean isFromNessie() {
    return get("nessie.commit.id").isPresent();
  }

  /** These properties, with others laid over them. */
  public TableProperties with(Map<String, String> overrides) {
    Map<String, String> merged = new HashMap<>(asMap);
    merged.putAll(overrides);
    return new TableProperties(merged);
  }

  public FirnException invalid(String key, String expected) {
    return Option.invalid(key, expected, asMap.get(key));
  }
}
