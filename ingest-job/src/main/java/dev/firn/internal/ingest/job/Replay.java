package dev.firn.internal.ingest.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.FirnException;
import dev.firn.internal.flink.options.TableFlags;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.feed.PastRecords;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.ledger.Quarantine;
import dev.firn.internal.ingest.ledger.ResumePoint;
import dev.firn.internal.ingest.ledger.TableRegistry;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.naming.RoutingKey;
import dev.firn.internal.ingest.naming.TableTemplate;
import dev.firn.internal.ingest.replay.BadRows;
import dev.firn.internal.ingest.replay.ReplayResult;
import dev.firn.internal.ingest.replay.RollbackRepair;
import dev.firn.internal.ingest.replay.SourceRecords;
import dev.firn.internal.ingest.replay.TableAssignment;
import dev.firn.internal.ingest.replay.TableReplay;
import dev.firn.internal.ingest.write.EarlyTruncations;
import dev.firn.internal.ingest.write.IngestGraph;
import dev.firn.internal.ingest.write.IngestPlan;
import dev.firn.internal.ingest.write.ManyTables;
import dev.firn.internal.ingest.write.TableFinder;
import dev.firn.internal.sink.plan.SinkOptions;
import dev.firn.internal.sink.plan.SinkPlan;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code --replay}: the job with the flags that it has now, for each of its tables in turn.
 */
public final class Replay {
  private final IngestFlags flags;
  private final Supplier<StreamExecutionEnvironment> environments;
  private final Consumer<String> progress;
  private final Table quarantine;
  private final Quarantine layout;

  private Replay(
      IngestFlags flags,
      Supplier<StreamExecutionEnvironment> environments,
      Consumer<String> progress)
      throws IOException {
    this.flags = flags;
    this.environments = environments;
    this.progress = progress;
    TableAddress address = TableFlags.table(requireNonNull(flags.feed.replay), flags.catalog);
    if (flags.quarantine != null
        && !address.equals(TableFlags.table(flags.quarantine, flags.catalog))) {
      throw new FirnException(
          "Records that are still bad stay in the quarantine of --replay, so --quarantine"
              + " cannot name a different table");
    }
    quarantine = address.open().requireReadable();
    layout = Quarantine.openOrCreate(address);
  }

  public static boolean isAskedFor(IngestFlags flags) {
    return flags.feed.replay != null;
  }

  /** Returns when it is done. It runs several Flink jobs, each in an environment of its own. */
  public static ReplayResult run(
      IngestFlags flags,
      Supplier<StreamExecutionEnvironment> environments,
      Consumer<String> progress)
      throws Exception {
    flags.check();
    Replay replay = new Replay(flags, environments, progress);
    ManyTables many = flags.manyTables();
    return many != null
        ? replay.intoMany(many)
        : replay.into(
            TableFlags.table(TableTemplate.literal(flags.table), flags.catalog), null, null);
  }

  private ReplayResult intoMany(ManyTables many) throws Exception {
    TableTemplate template = many.template();
    Table ledger = template.ledger().open();
    Decoding decoding = flags.decoding();
    Map<String, String> options = flags.sinkOptions(decoding);
    SinkPlan sink =
        new SinkOptions(Map.of())
            .plan(template.ledger(), ledger.metadata(), ledger.metadata().schema());
    IngestPlan plan =
        new IngestPlan(
            tables(flags.name(), template.ledger(), sink),
            sink,
            options,
            decoding,
            !flags.noEvolution,
            null,
            many);
    plan.tables().refuseEarlyBadRecords(ledger, quarantine.refresh());
    String nameless = template.withPlaceholders().toString();
    long passedOver =
        new TableAssignment(quarantine, nameless, new TableFinder(plan)::tablesOf)
            .run(flags.feed::includes);

    Map<String, TableAddress> members = new TreeMap<>();
    for (TableRegistry.Member member : TableRegistry.of(ledger.refresh()).members()) {
      TableAddress address = template.address(member.name());
      members.put(address.toString(), address);
    }

    Set<String> unfinished = TableReplay.unfinished(quarantine.refresh());
    Map<String, Map<String, Long>> waiting = BadRows.count(quarantine);
    long stillNameless =
        waiting.getOrDefault(nameless, Map.of()).entrySet().stream()
            .filter(topic -> flags.feed.includes(topic.getKey()))
            .mapToLong(Map.Entry::getValue)
            .sum();
    ReplayResult total = new ReplayResult(passedOver, 0, stillNameless);
    for (Map.Entry<String, TableAddress> member : members.entrySet()) {
      if (waiting.containsKey(member.getKey())
          || unfinished.contains(member.getKey())
          || needsRepair(plan.tables(), member.getValue())) {
        ReplayResult outcome = into(member.getValue(), template, ledger.refresh());
        progress.accept(member.getKey() + ": " + outcome);
        total = total.plus(outcome);
      }
    }
    return total;
  }

  /** The records of a replay that was rolled back are not yet among those that wait. */
  private boolean needsRepair(IngestTables job, TableAddress address) throws IOException {
    Optional<Table> table = address.find();
    if (table.isEmpty()) {
      return false;
    }
    IngestTables tables = job.forTable(address, table.get().metadata().uuid()).forReplay();
    return RollbackRepair.isNeeded(tables, table.get(), quarantine.metadata());
  }

  private ReplayResult into(
      TableAddress address, @Nullable TableTemplate template, @Nullable TableMetadata ledger)
      throws Exception {
    if (address.equals(layout.address())) {
      throw new FirnException("--replay must be a different table from --table");
    }
    Table table = address.open();
    if (template == null
        && RoutingKey.of(table.metadata()).isPresent()
        && !table.metadata().schema().identifierFieldIds().isEmpty()) {
      throw new FirnException(
          table
              + " is one of a job's many tables. Give the replay the job's --table, with its placeholders");
    }
    Decoding decoding = flags.decoding();
    flags.definition().check(table, decoding, !flags.noEvolution);
    Map<Log, Long> ledgerOffsets = Map.of();
    if (ledger != null) {
      ledgerOffsets = JobRecord.furthestOffsets(ledger);
      RoutingKey.of(table.metadata())
          .ifPresent(key -> EarlyTruncations.recall(ledger, key, decoding.changes()));
    }
    Map<String, String> options = flags.sinkOptions(decoding);
    IngestTables tables =
        tables(IngestTables.REPLAY_JOB, address, sinkPlan(options, address, table.metadata()));
    TableReplay.refuseRollback(table, flags.feed::includes);
    flags.startupCheck(tables, decoding, template, progress).prepare(ResumePoint.NO_FEED);
    TableReplay.Runner runner =
        feed -> {
          StreamExecutionEnvironment env = environments.get();
          env.setParallelism(requireNonNullElse(flags.parallelism, 1));
          SinkPlan sink = sinkPlan(options, address, table.refresh());
          IngestGraph.addTo(
              env,
              feed,
              new IngestPlan(tables, sink, options, decoding, !flags.noEvolution, null),
              null);
          env.executeAsync("Replay into " + address).getJobExecutionResult().get();
        };
    PastRecords past = new PastRecords(flags.feed.kafkaProperties(), address.storageOptions());
    SourceRecords source = new SourceRecords(past, decoding, template);
    return new TableReplay(tables, quarantine, source, ledgerOffsets, runner)
        .run(flags.feed::includes);
  }

  private IngestTables tables(String job, TableAddress address, SinkPlan sink) {
    return new IngestTables(job, address, sink.tableUuid(), sink.commit().retryPolicy(), layout);
  }

  private static SinkPlan sinkPlan(
      Map<String, String> options, TableAddress address, TableMetadata table) {
    return new SinkOptions(options).plan(address, table, table.schema());
  }
}
