package dev.firn.internal.ingest.job;

import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.flink.options.TableFlags;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.feed.PastRecords;
import dev.firn.internal.ingest.infer.Hints;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.StartupCheck;
import dev.firn.internal.ingest.naming.TableTemplate;
import dev.firn.internal.ingest.replay.RollbackRepair;
import dev.firn.internal.ingest.write.ManyTables;
import dev.firn.internal.ingest.write.TableDefinition;
import dev.firn.internal.sink.plan.DynamicPlan;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.WriterLimits;
import dev.firn.internal.table.config.Options;
import dev.firn.internal.table.load.Connections;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of {@code firn ingest} and of the job's jar. */
public final class IngestFlags {
  private static final int DEFAULT_MAX_TABLES = 1_000;
  private static final Options SINK_OPTIONS =
      Options.of(
          SinkOptions.COMMIT_TIMEOUT,
          SinkOptions.CODEC,
          SinkOptions.LEVEL,
          SinkOptions.DISTRIBUTION_MODE,
          SinkOptions.MAX_PARTITIONS,
          SinkOptions.MAX_SPILL_SIZE,
          SinkOptions.RECORD_WATERMARK,
          SinkOptions.SNAPSHOT_PROPERTY,
          SinkOptions.TARGET_FILE_SIZE,
          SinkOptions.WRITE_BUFFER_SIZE);

  @Option(
      names = "--table",
      paramLabel = "TABLE",
      required = true,
      description =
          "The table's directory, or its name in a catalog. It is created if missing. Placeholders such as {event_type} or {kafka_topic} route records to many tables. See docs/how-to/ingest-many-tables.md.")
  String table = "";

  @Option(names = "--catalog", paramLabel = "FILE", description = TableFlags.CATALOG)
  @Nullable Path catalog;

  @Option(
      names = "--max-tables",
      paramLabel = "N",
      description =
          "With placeholders, the maximum number of tables. Records for further tables are bad records. Default: 1000.")
  @Nullable Integer maxTables;

  @Option(
      names = "--atomic",
      description =
          "With placeholders, commit all tables in one transaction. Needs a JDBC or REST catalog.")
  boolean atomic;

  @Mixin FeedFlags feed = new FeedFlags();

  @Option(
      names = "--partitioning",
      paramLabel = "P",
      description =
          "The partitioning of a new table, such as 'day(properties.time)'. An existing table must have it, or have had it. Its first time transform names the event time column. See docs/reference/tables.md#partitioning.")
  @Nullable String partitioning;

  @Option(
      names = "--event-time",
      paramLabel = "COLUMN",
      description = "The event time column, if the partitioning does not name one.")
  @Nullable String eventTime;

  @Option(
      names = "--quarantine",
      paramLabel = "TABLE",
      description =
          "The dead-letter table for records that cannot be stored. Without it, a bad record fails the job. See docs/how-to/handle-bad-records.md.")
  @Nullable String quarantine;

  @Option(
      names = "--no-evolution",
      description =
          "Never change the table's schema. A record that needs a change is a bad record.")
  boolean noEvolution;

  @Mixin RecordFlags records = new RecordFlags();

  @Option(
      names = "--commit-interval",
      paramLabel = "D",
      description = "The time between snapshots. Default: Flink's checkpoint interval, or 10s.")
  @Nullable Duration interval;

  @Option(
      names = "--watermark-delay",
      paramLabel = "D",
      description = "How far records may be out of order within a partition. Default: 1min.")
  Duration watermarkDelay = Duration.ofMinutes(1);

  @Option(
      names = "--idle-timeout",
      paramLabel = "D",
      description =
          "How long a Kafka partition without records holds back the watermark. Default: 1min.")
  Duration idleTimeout = Duration.ofMinutes(1);

  @Option(
      names = "--parallelism",
      paramLabel = "N",
      description = "How many subtasks read and write. Default: Flink's, or 1 in firn ingest.")
  @Nullable Integer parallelism;

  @Option(
      names = "--table-property",
      paramLabel = "KEY=VALUE",
      description =
          "A property for a new table, such as format-version=3. An existing table must already have it. See docs/reference/tables.md#table-properties.")
  Map<String, String> tableProperties = new LinkedHashMap<>();

  @Option(
      names = "--sink-option",
      paramLabel = "KEY=VALUE",
      description =
          "A sink option for compression, memory, file size, distribution, the partition limit, the commit timeout or snapshot properties. See docs/reference/sink.md.")
  Map<String, String> givenSinkOptions = new LinkedHashMap<>();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description =
          "The name under which the table stores this job's offsets. Jobs that write to the same table at once need different names. Default: default, or retry with --retry.")
  @Nullable String name;

  @Option(
      names = "--accept-loss",
      paramLabel = "SNAPSHOT",
      description =
          "Continue although Kafka or a rollback has lost records. The error message gives the snapshot id. See docs/how-to/ingest-kafka.md#recover-from-lost-offsets-or-a-rollback.")
  @Nullable Long acceptedLoss;

  @Option(
      names = "--accept-replay",
      paramLabel = "SNAPSHOT",
      description =
          "After a rollback, read the removed records again. The error message gives the snapshot id.")
  @Nullable Long acceptedReplay;

  @Option(
      names = "--accept-skip",
      paramLabel = "SNAPSHOT",
      description =
          "After a rollback, continue without the removed records. The error message gives the snapshot id.")
  @Nullable Long acceptedSkip;

  StartupCheck startupCheck(
      IngestTables tables,
      Decoding decoding,
      @Nullable TableTemplate template,
      Consumer<String> progress) {
    RollbackRepair.Source source =
        (from, to, visitor) ->
            new PastRecords(feed.kafkaProperties(), tables.address().storageOptions())
                .scan(from, to, visitor);
    return new StartupCheck(
        tables,
        acceptedLoss,
        acceptedReplay,
        acceptedSkip,
        new RollbackRepair(source, decoding, template, progress),
        progress);
  }

  /**
   * A retry has a name of its own, so that it can run beside the job whose bad records it loads.
   */
  String name() {
    return requireNonNullElse(name, feed.retry == null ? "default" : "retry");
  }

  void check() {
    if (!name().matches("[A-Za-z0-9_-]{1,100}")) {
      throw new FirnException("--name must be letters, digits, - and _, not '" + name + "'");
    }
    if (feed.replay != null && feed.retry != null) {
      throw new FirnException("Set either --replay or --retry, not both");
    }
    if (interval != null && interval.toMillis() < 10) {
      throw new FirnException("--commit-interval must be at least 10ms");
    }
    if (parallelism != null && parallelism < 1) {
      throw new FirnException("--parallelism must be at least 1");
    }
    if (feed.file != null && records.isBinary()) {
      throw new FirnException("--file reads JSON, not Avro or Protobuf");
    }
    Optional<String> variant = Hints.of(records.columns, "", Optional.empty()).firstVariant();
    // A new table gets the version, and an existing one is held to it as to any --table-property.
    if (variant.isPresent()
        && !tableProperties
            .computeIfAbsent(TableMetadata.FORMAT_VERSION, unused -> "3")
            .strip()
            .equals("3")) {
      throw new FirnException(
          "The --column '"
              + variant.get()
              + "' has a variant, which needs 'format-version' to be 3");
    }
    SinkOptions.ALL.checkNames(givenSinkOptions.keySet(), "sink option");
    for (String key : givenSinkOptions.keySet()) {
      if (!SINK_OPTIONS.contains(key)) {
        throw new FirnException("--sink-option takes " + SINK_OPTIONS + ", not '" + key + "'");
      }
    }
  }

  TableDefinition definition() {
    return new TableDefinition(partitioning, eventTime, tableProperties);
  }

  /** Null unless the table has placeholders. */
  @Nullable ManyTables manyTables() throws IOException {
    TableTemplate template = TableTemplate.parse(table, catalog, name()).orElse(null);
    if (template == null) {
      if (atomic || maxTables != null) {
        throw new FirnException(
            "--atomic and --max-tables need a --table with placeholders, such as 'lake/{event_type}'");
      }
      return null;
    }
    if (maxTables != null && maxTables < 1) {
      throw new FirnException("--max-tables must be at least 1");
    }
    if (feed.retry != null) {
      throw new FirnException("--retry takes one table. With placeholders, use --replay");
    }
    DynamicPlan.checkSharedProperties(tableProperties);
    if (atomic) {
      new Connections().checkTransactions(template.ledger().catalog());
    }
    return new ManyTables(
        template, definition(), requireNonNullElse(maxTables, DEFAULT_MAX_TABLES), atomic);
  }

  Decoding decoding() {
    return records.decoding(
        requireNonNullElse(partitioning, ""),
        Optional.ofNullable(eventTime),
        feed.kafkaProperties(),
        !noEvolution);
  }

  Map<String, String> sinkOptions(Decoding decoding) {
    Map<String, String> options = new HashMap<>(givenSinkOptions);
    options.put("watermark-delay", watermarkDelay.toMillis() + "ms");
    options.put(WriterLimits.MAX_ROW_SIZE, String.valueOf(decoding.maxRowBytes()));
    if (eventTime != null) {
      options.put("event-time-column", eventTime);
    }
    return options;
  }
}
