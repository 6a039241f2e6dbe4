package dev.firn.internal.sink.plan;

import dev.firn.FirnException;
import dev.firn.internal.data.format.parquet.write.ParquetSettings;
import dev.firn.internal.data.write.DataFileNames;
import dev.firn.internal.data.write.WriteResources;
import dev.firn.internal.data.write.WriteTarget;
import dev.firn.internal.flink.options.Durations;
import dev.firn.internal.flink.options.KnownProperties;
import dev.firn.internal.flink.runtime.WriterShare;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.TableLoader;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.retry.RetryPolicy;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.text.StoredSecrets;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.flink.configuration.MemorySize;
import org.jspecify.annotations.Nullable;

/**
 * The options of one sink, under the Iceberg connector's names where it has them. They are checked
 * on construction as far as they can be, so that a mistake is found before a table is created.
 */
public final class SinkOptions {
  public static final String BRANCH = "branch";
  public static final String SNAPSHOT_PROPERTY = "snapshot-property.";

  private static final String COMMIT_TIMEOUT = "commit-timeout";
  private static final String DISTRIBUTION_MODE = "distribution-mode";
  private static final String EVENT_TIME_COLUMN = "event-time-column";
  private static final String MAX_SPILL_SIZE = "max-spill-size";
  private static final String UPSERT = "upsert-enabled";
  private static final long DEFAULT_MAX_ROW_BYTES = 16 << 20;
  private static final long MAX_ROW_BYTES = 256 << 20;

  private static final Map<String, String> PROPERTY_BY_OPTION =
      Map.of(
          "compression-codec", ParquetSettings.CODEC,
          "compression-level", ParquetSettings.LEVEL,
          "target-file-size-bytes", WriteTarget.TARGET_FILE_SIZE);

  /** The summary keys that engines interpret, and Firn's own. */
  private static final Pattern RESERVED_SUMMARY_KEY =
      Pattern.compile(
          "|operation|changed-partition-count|(added-|deleted-|removed-|total-|firn\\.).*");

  private final TableProperties options;
  private final Map<String, String> propertyOverrides = new HashMap<>();
  private final Map<String, String> snapshotProperties = new HashMap<>();
  private final WatermarkRule watermarks;
  private final WriterLimits limits;
  private final String branch;
  private final @Nullable Long acceptedReplay;

  public SinkOptions(Map<String, String> given) {
    options = new TableProperties(given);
    given.forEach(this::takeOption);
    try {
      WriteTarget.checkProperties(new TableProperties(propertyOverrides));
    } catch (FirnException e) {
      throw new FirnException("Invalid sink options " + options.asMap() + ": " + e.getMessage(), e);
    }
    DistributionMode.of(options, DISTRIBUTION_MODE);
    options.flag(UPSERT, true);
    options
        .get(COMMIT_TIMEOUT)
        .ifPresent(
            text ->
                propertyOverrides.put(
                    RetryPolicy.TIMEOUT, String.valueOf(millis(COMMIT_TIMEOUT, text))));
    watermarks =
        new WatermarkRule(
            options
                .get(WatermarkRule.RECORD)
                .map(unused -> options.flag(WatermarkRule.RECORD, true))
                .orElse(null),
            options
                .get(WatermarkRule.DELAY)
                .map(text -> millis(WatermarkRule.DELAY, text))
                .orElse(0L));
    limits =
        new WriterLimits(
            size(WriterLimits.WRITE_BUFFER_SIZE, WriterShare.MIN_BUDGET_BYTES, Long.MAX_VALUE)
                .orElse(null),
            size(MAX_SPILL_SIZE, 0, Long.MAX_VALUE).orElse(WriteResources.DEFAULT_MAX_SPILL_BYTES),
            size(WriterLimits.MAX_ROW_SIZE, 1, MAX_ROW_BYTES).orElse(DEFAULT_MAX_ROW_BYTES),
            options.get(WriteResources.MAX_PARTITIONS).isEmpty()
                ? null
                : (int) options.number(WriteResources.MAX_PARTITIONS, 1, 1, Integer.MAX_VALUE));
    branch = options.get(BRANCH).orElse(SnapshotRef.MAIN);
    if (branch.isBlank() || !branch.equals(branch.strip())) {
      throw options.invalid(BRANCH, "a name without surrounding spaces");
    }
    acceptedReplay = options.get(CommitSettings.ACCEPT_REPLAY).map(this::snapshotId).orElse(null);
  }

  /** Every option but those that start with {@link #SNAPSHOT_PROPERTY}. */
  public static Set<String> names() {
    Set<String> names = new TreeSet<>(PROPERTY_BY_OPTION.keySet());
    Collections.addAll(
        names,
        BRANCH,
        COMMIT_TIMEOUT,
        CommitSettings.ACCEPT_REPLAY,
        DISTRIBUTION_MODE,
        EVENT_TIME_COLUMN,
        MAX_SPILL_SIZE,
        WriterLimits.MAX_ROW_SIZE,
        UPSERT,
        WatermarkRule.DELAY,
        WatermarkRule.RECORD,
        WriteResources.MAX_PARTITIONS,
        WriterLimits.WRITE_BUFFER_SIZE);
    return names;
  }

  public static boolean contains(String key) {
    return names().contains(key) || key.startsWith(SNAPSHOT_PROPERTY);
  }

  public Map<String, String> asMap() {
    return options.asMap();
  }

  public String branch() {
    return branch;
  }

  public Map<String, String> snapshotProperties() {
    return Map.copyOf(snapshotProperties);
  }

  /** Lays these options over a table's properties. */
  public SinkPlan plan(TableLoader loader, TableMetadata table, Schema schema) {
    SnapshotRef ref = table.history().refs().get(branch);
    if (ref != null && !ref.isBranch()) {
      throw new FirnException(
          "Cannot write to '"
              + branch
              + "', which is a tag of "
              + table.location()
              + ", not a branch");
    }
    WriteTarget target = WriteTarget.of(table, schema, propertyOverrides);
    TableProperties properties = target.properties();
    return new SinkPlan(
        loader,
        table.uuid(),
        table.location(),
        DataFileNames.newOwnerId(),
        target,
        options.get(DISTRIBUTION_MODE).isPresent()
            ? DistributionMode.of(options, DISTRIBUTION_MODE)
            : DistributionMode.of(properties, KnownProperties.DISTRIBUTION_MODE),
        insertsReplace(!table.schema().identifierFieldIds().isEmpty(), properties),
        eventTimeColumn(target).map(Column::id).orElse(null),
        watermarks,
        limits,
        new CommitSettings(
            branch,
            snapshotProperties,
            acceptedReplay,
            properties.number(KnownProperties.HEARTBEAT_CHECKPOINTS, 10, 1),
            RetryPolicy.of(properties)),
        null);
  }

  /** Refuses upserts into a table without a key, which would silently be appends. */
  public boolean insertsReplace(boolean keyed, TableProperties properties) {
    boolean wanted = options.flag(UPSERT, properties.flag(KnownProperties.UPSERT, keyed));
    if (wanted && !keyed) {
      throw new FirnException(
          "'"
              + (options.get(UPSERT).isPresent() ? UPSERT : KnownProperties.UPSERT)
              + "' = 'true' needs a primary key, and the table has none");
    }
    return wanted;
  }

  /** Refuses an unknown one, and notes those that are passed on as properties. */
  private void takeOption(String option, String value) {
    if (!contains(option)) {
      throw new FirnException(
          "Unknown sink option '"
              + option
              + "'. The options are: "
              + String.join(", ", names())
              + ", "
              + SNAPSHOT_PROPERTY
              + "NAME");
    }
    if (PROPERTY_BY_OPTION.containsKey(option)) {
      propertyOverrides.put(PROPERTY_BY_OPTION.get(option), value);
    } else if (option.startsWith(SNAPSHOT_PROPERTY)) {
      String key = option.substring(SNAPSHOT_PROPERTY.length());
      if (RESERVED_SUMMARY_KEY.matcher(key).matches()) {
        throw new FirnException(
            "The sink option '" + option + "' names a snapshot property that is empty or reserved");
      }
      StoredSecrets.refuse(key, value);
      snapshotProperties.put(key, value);
    }
  }

  /** The one named, or else the timestamp by which the table is partitioned. */
  private Optional<Column> eventTimeColumn(WriteTarget table) {
    Optional<String> name = options.get(EVENT_TIME_COLUMN);
    if (name.isEmpty()) {
      return table.spec().timeColumn(table.schema());
    }
    try {
      Column column = table.schema().resolve(name.get());
      if (!(column.type() instanceof PrimitiveType type && type.isTimestamp())) {
        throw new FirnException("It is of type " + column.type() + ", and must be a timestamp");
      }
      return Optional.of(column);
    } catch (FirnException e) {
      throw new FirnException(
          "Invalid '" + EVENT_TIME_COLUMN + "' '" + name.get() + "': " + e.getMessage(), e);
    }
  }

  private Optional<Long> size(String key, long min, long max) {
    String expected =
        "a size such as 64mb"
            + (max != Long.MAX_VALUE
                ? ", from " + min + " byte to " + (max >> 20) + "mb"
                : min > 0 ? ", of at least " + (min >> 20) + "mb" : "");
    Optional<Long> bytes;
    try {
      bytes = options.get(key).map(MemorySize::parseBytes);
    } catch (IllegalArgumentException e) {
      throw options.invalid(key, expected);
    }
    if (bytes.isPresent() && (bytes.get() < min || bytes.get() > max)) {
      throw options.invalid(key, expected);
    }
    return bytes;
  }

  private long millis(String key, String text) {
    try {
      return Durations.parse(text).toMillis();
    } catch (FirnException | ArithmeticException e) {
      throw options.invalid(key, "a duration with a unit, such as 30min");
    }
  }

  private long snapshotId(String text) {
    try {
      return Long.parseLong(text.strip());
    } catch (NumberFormatException e) {
      throw options.invalid(
          CommitSettings.ACCEPT_REPLAY,
          "the id of the sink's last snapshot, which the refusal and 'firn describe' show");
    }
  }
}
