package dev.firn.internal.ingest.job;

import dev.firn.FirnException;
import dev.firn.internal.flink.options.TableFlags;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.feed.Feed;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.ManyTablesCheck;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.ledger.RecordCounts;
import dev.firn.internal.ingest.ledger.StartupCheck;
import dev.firn.internal.ingest.ledger.TableRegistry;
import dev.firn.internal.ingest.naming.TableTemplate;
import dev.firn.internal.ingest.write.IngestGraph;
import dev.firn.internal.ingest.write.IngestPlan;
import dev.firn.internal.ingest.write.ManyTables;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.schema.Schema;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** A job that has been added to an environment, and what it has committed since. */
public final class Ingest {
  private final IngestTables tables;
  private final Table main;
  private final @Nullable TableTemplate template;
  private final Set<String> reported = new HashSet<>();
  private long sequenceNumber;
  private RecordCounts total = RecordCounts.NONE;

  private Ingest(IngestTables tables, @Nullable TableTemplate template) throws IOException {
    this.tables = tables;
    this.template = template;
    main = tables.open();
    TableRegistry.of(main.metadata()).members().forEach(member -> reported.add(member.name()));
    sequenceNumber = main.metadata().history().lastSequenceNumber();
  }

  /**
   * Creates the tables if they are missing, and refuses now whatever the job would refuse at its
   * start.
   */
  public static Ingest addTo(
      StreamExecutionEnvironment env, IngestFlags flags, Consumer<String> progress)
      throws IOException {
    flags.check();
    ManyTables many = flags.manyTables();
    TableAddress address =
        many == null
            ? TableFlags.table(TableTemplate.literal(flags.table), flags.catalog)
            : many.template().ledger();
    TableAddress quarantine =
        flags.quarantine == null ? null : TableFlags.table(flags.quarantine, flags.catalog);
    if (address.equals(quarantine)) {
      throw new FirnException("--quarantine must be a different table from --table");
    }
    Feed feed = flags.feed.feed(many == null ? address : many.template().withPlaceholders());
    Decoding decoding = flags.decoding();
    Map<String, String> options = flags.sinkOptions(decoding);
    SinkOptions sinkOptions = new SinkOptions(options);

    Table main;
    if (many == null) {
      Optional<Table> existing = address.find();
      main =
          existing.isPresent()
              ? existing.get()
              : new NewTable(flags, feed, decoding, progress).create(address);
      check(main, flags, decoding);
    } else {
      main = LedgerTable.openOrCreate(many.template(), flags.name());
      Map<String, String> ofLedger = new HashMap<>(options);
      ofLedger.remove(SinkOptions.EVENT_TIME_COLUMN.key());
      sinkOptions = new SinkOptions(ofLedger);
    }
    SinkPlan sink = sinkOptions.plan(address, main.metadata(), main.metadata().schema());
    IngestTables tables =
        new IngestTables(
            flags.name(),
            address,
            sink.tableUuid(),
            sink.commit().retryPolicy(),
            quarantine == null ? null : Quarantine.openOrCreate(quarantine));
    StartupCheck startup =
        flags.startupCheck(tables, decoding, many == null ? null : many.template(), progress);
    if (many == null) {
      startup.prepare(feed);
    } else {
      new ManyTablesCheck(startup, many.template()).prepare(feed);
    }

    if (flags.parallelism != null) {
      env.setParallelism(flags.parallelism);
    }
    // A bounded job records no watermark, since a later run may still bring earlier times.
    Duration idleTimeout = feed.isBounded() ? null : flags.idleTimeout;
    IngestGraph.addTo(
        env,
        feed,
        new IngestPlan(tables, sink, options, decoding, !flags.noEvolution, idleTimeout, many),
        flags.interval);
    return new Ingest(tables, many == null ? null : many.template());
  }

  public String jobName() {
    return "Ingest into " + (template == null ? tables.address() : template.withPlaceholders());
  }

  /** Reports each snapshot with records since the last call, and returns the sum of all so far. */
  public RecordCounts catchUp(Consumer<String> progress) throws IOException {
    History history = main.refresh().history();
    for (TableRegistry.Member member : TableRegistry.of(main.metadata()).members()) {
      if (template != null && reported.add(member.name())) {
        progress.accept(
            "New table " + template.address(member.name()) + " for " + member.routingKey());
      }
    }
    List<Snapshot> snapshots = new ArrayList<>(history.ancestors(SnapshotRef.MAIN));
    Collections.reverse(snapshots);
    for (Snapshot snapshot : snapshots) {
      if (snapshot.sequenceNumber() > sequenceNumber
          && tables.isOwn(snapshot)
          && RecordCounts.of(snapshot).read() > 0) {
        progress.accept("Snapshot " + snapshot.snapshotId() + ": " + RecordCounts.of(snapshot));
        total = total.plus(RecordCounts.of(snapshot));
      }
    }
    sequenceNumber = history.lastSequenceNumber();
    return total;
  }

  private static void check(Table main, IngestFlags flags, Decoding decoding) throws IOException {
    flags.definition().check(main, decoding, !flags.noEvolution);
    Schema schema = main.metadata().schema();
    if (!schema.identifierFieldIds().isEmpty() && flags.feed.retry != null) {
      throw new FirnException(
          main
              + " has a primary key, and a record that is retried would replace any newer"
              + " change of its key. Use --replay, which keeps newer changes");
    }
  }
}
