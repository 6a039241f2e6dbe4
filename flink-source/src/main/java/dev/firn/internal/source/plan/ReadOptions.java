package dev.firn.internal.source.plan;

import dev.firn.FirnException;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.MovedTable;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.load.TableLoader;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Schema;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/** The options of one read, under the Iceberg connector's names where it has them. */
public final class ReadOptions {
  public static final String STREAMING = "streaming";
  public static final String CHANGELOG = "changelog";
  public static final String MONITOR_INTERVAL = "monitor-interval";
  public static final String RECORDED_WATERMARKS = "recorded-watermarks";
  public static final String WATERMARK_COLUMN = "watermark-column";
  public static final String TRUNCATE_TIMES = "truncate-times";
  static final String RESET_ID = "reset-id";
  public static final String CONSUMER_ID = "consumer-id";

  private static final String MOVED = "moved";
  public static final String CONSUMER_STATELESS = "consumer-stateless";
  static final String OUTAGE_TIMEOUT = "outage-timeout";
  private static final String SPLIT_SIZE = "split-size";
  private static final String WATERMARK_UNIT = "watermark-column-time-unit";
  private static final long DEFAULT_SPLIT_BYTES = 128 << 20;

  private final TableProperties options;
  private final RangeOptions range;

  public ReadOptions(Map<String, String> given) {
    options = new TableProperties(given);
    for (String option : options.asMap().keySet()) {
      if (!names().contains(option)) {
        throw new FirnException(
            "Unknown source option '"
                + option
                + "'. The options are: "
                + String.join(", ", names()));
      }
    }
    range = new RangeOptions(options);
  }

  public static Set<String> names() {
    Set<String> names = new TreeSet<>(RangeOptions.NAMES);
    Collections.addAll(
        names,
        CONSUMER_ID,
        CONSUMER_STATELESS,
        MONITOR_INTERVAL,
        MOVED,
        OUTAGE_TIMEOUT,
        RECORDED_WATERMARKS,
        RESET_ID,
        SPLIT_SIZE,
        STREAMING,
        TRUNCATE_TIMES,
        WATERMARK_COLUMN,
        WATERMARK_UNIT);
    return names;
  }

  /** The options with which a read takes anything but the current rows of main. */
  public static Set<String> choosingSnapshots() {
    return Stream.concat(RangeOptions.NAMES.stream(), Stream.of(STREAMING))
        .collect(Collectors.toSet());
  }

  /** For a query that takes its watermarks from the source: from a column if one is named. */
  public ReadOptions withWatermarks() {
    return options.get(WATERMARK_COLUMN).isPresent()
        ? this
        : new ReadOptions(options.with(Map.of(RECORDED_WATERMARKS, "true")).asMap());
  }

  /** How the read reaches a table. */
  public TableLoader loader(TableAddress address) throws IOException {
    if (options.flag(STREAMING, false) && address.isMetadataFile()) {
      throw new FirnException(
          "Cannot follow "
              + address
              + ", which is one version of a table. Name the table's directory");
    }
    return options.flag(MOVED, false) ? MovedTable.of(address) : address;
  }

  public Schema schema(TableMetadata table) {
    return range.schema(table);
  }

  public ReadRange range(TableMetadata table) {
    return range.resolve(table);
  }

  public boolean truncatesTimes() {
    return options.flag(TRUNCATE_TIMES, false);
  }

  public ReadSettings settings(TableMetadata table) {
    return new ReadSettings(
        duration(MONITOR_INTERVAL, Duration.ofSeconds(1)),
        splitBytes(table),
        consumerId(),
        options.flag(CONSUMER_STATELESS, false),
        options.get(RESET_ID).orElse(""),
        duration(OUTAGE_TIMEOUT, Duration.ofMinutes(30)));
  }

  public EventTime eventTime(Schema schema, PartitionSpec spec) {
    boolean recorded = options.flag(RECORDED_WATERMARKS, false);
    Optional<String> name = options.get(WATERMARK_COLUMN);
    if (name.isEmpty()) {
      return !recorded
          ? EventTime.NONE
          : spec.timeColumn(schema)
              .map(column -> EventTime.of(EventTime.Mode.RECORDED, column, TimeUnit.MICROSECONDS))
              .orElse(EventTime.RECORDED_WITHOUT_COLUMN);
    }
    try {
      return EventTime.of(
          recorded ? EventTime.Mode.RECORDED : EventTime.Mode.STATISTICS,
          schema.resolve(name.get()),
          watermarkUnit());
    } catch (FirnException e) {
      throw new FirnException(
          "Invalid '" + WATERMARK_COLUMN + "' '" + name.get() + "': " + e.getMessage(), e);
    }
  }

  private TimeUnit watermarkUnit() {
    try {
      return TimeUnit.valueOf(
          options.get(WATERMARK_UNIT).orElse("microseconds").strip().toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw options.invalid(WATERMARK_UNIT, "a unit such as SECONDS, MILLISECONDS or MICROSECONDS");
    }
  }

  private Duration duration(String option, Duration byDefault) {
    try {
      Duration duration = options.get(option).map(TimeUtils::parseDuration).orElse(byDefault);
      if (duration.toMillis() >= 1) {
        return duration;
      }
    } catch (IllegalArgumentException | ArithmeticException e) {
      // Refused below.
    }
    throw options.invalid(option, "a duration of at least 1 ms");
  }

  private long splitBytes(TableMetadata table) {
    try {
      long bytes =
          options
              .get(SPLIT_SIZE)
              .map(MemorySize::parseBytes)
              .orElseGet(
                  () ->
                      table.properties().number("read.split.target-size", DEFAULT_SPLIT_BYTES, 1));
      if (bytes >= 1) {
        return bytes;
      }
    } catch (IllegalArgumentException e) {
      // Refused below.
    }
    throw options.invalid(SPLIT_SIZE, "a size such as 128mb");
  }

  private @Nullable String consumerId() {
    String id = options.get(CONSUMER_ID).orElse(null);
    if (id != null && !id.matches("[\\w.-]{1,200}")) {
      throw options.invalid(CONSUMER_ID, "a name of letters, digits, dots, dashes and underscores");
    }
    return id;
  }

  public void checkCanKeepProgress(Table table) throws IOException {
    if (consumerId() == null) {
      return;
    }
    if (!options.flag(STREAMING, false)) {
      throw new FirnException(
          "The option '" + CONSUMER_ID + "' needs '" + STREAMING + "' = 'true'");
    }
    try {
      table.checkWritable();
    } catch (FirnException e) {
      throw new FirnException(
          "The option '"
              + CONSUMER_ID
              + "' keeps progress in the table, which cannot be changed. "
              + e.getMessage(),
          e);
    }
  }
}
