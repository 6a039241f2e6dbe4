package dev.firn.internal.cli.inspect;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.cli.output.Report;
import dev.firn.internal.ingest.feed.Lag;
import dev.firn.internal.ingest.ledger.IngestTables;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.ledger.LedgerLink;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.progress.Quarantines;
import dev.firn.internal.table.progress.SinkProgress;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The part of a description that says how far each ingest job has come. */
public final class IngestJobs {
  /** A column of every mirror, also of one without a key. */
  private static final String SOURCE_POSITION = "_source_position";

  /**
   * What is known of one job.
   *
   * @param own as the table records it
   * @param progress as its ledger does, if it has one
   * @param isCounted whether all its bad records could be looked at
   */
  private record Job(
      JobRecord own,
      JobRecord progress,
      @Nullable String ledger,
      ArrayNode quarantines,
      String quarantineText,
      boolean isCounted) {}

  private final TableAddress address;
  private final Map<String, String> kafka;
  private final Function<Throwable, String> explain;

  /** Without properties for Kafka's clients, it does not ask for the lag. */
  public IngestJobs(
      TableAddress address, Map<String, String> kafka, Function<Throwable, String> explain) {
    this.address = address;
    this.kafka = kafka;
    this.explain = explain;
  }

  void addTo(Report report, TableMetadata table) throws IOException {
    QuarantineCounts counts = new QuarantineCounts(address, table);
    List<Job> jobs = new ArrayList<>();
    for (JobRecord record : JobRecord.list(table)) {
      if (!record.name().equals(IngestTables.REPLAY_JOB)
          || !record.positions().keySet().stream().allMatch(Log::isFile)) {
        jobs.add(find(table, record, counts));
      }
    }
    if (!jobs.isEmpty()) {
      addStaleness(report, table, counts.ofTable(), jobs.stream().allMatch(Job::isCounted));
    }
    Function<String, Report> sections = report.list("ingest-jobs", "ingest job");
    for (Job job : jobs) {
      Report section = sections.apply(job.own.name());
      section
          .addTimeAndAge("last commit", Optional.of(job.own.lastCommit()), "none")
          .addTimeAndAge(
              "watermark",
              SinkProgress.watermark(table, job.own.sink()).map(Instant::ofEpochMilli),
              "none")
          .addToJson("rolled back", job.own.isRolledBack());
      if (job.own.isRolledBack()) {
        section.addToText("A rollback has removed rows that these offsets cover");
      }
      if (job.ledger != null) {
        section.add("ledger", job.ledger);
      }
      section
          .add("quarantine", job.quarantines, job.quarantineText)
          .addToJson("pending bad records", job.progress.pendingBadRecords());
      addOffsets(section, job.progress);
    }
  }

  /** A table whose rows stand for those of another lacks a change for each of its bad records. */
  private static void addStaleness(
      Report report, TableMetadata table, long waiting, boolean isCounted) {
    boolean holdsChanges =
        !table.schema().identifierFieldIds().isEmpty()
            || table.schema().struct().field(SOURCE_POSITION).isPresent();
    if (!holdsChanges) {
      return;
    }
    if (waiting > 0) {
      report.add(
          "stale",
          true,
          "yes, "
              + waiting
              + (waiting == 1 ? " change waits" : " changes wait")
              + " in the quarantine for firn ingest --replay");
    } else {
      report.add("stale", isCounted ? Boolean.FALSE : null, isCounted ? "no" : "unknown");
    }
    report.addToJson("quarantined changes", waiting);
  }

  /**
   * One of many tables keeps only the offsets of its own last rows, which look old when it is
   * quiet. The job's ledger has the true ones, and knows its quarantines.
   */
  private Job find(TableMetadata table, JobRecord own, QuarantineCounts counts) {
    LedgerLink link = LedgerLink.read(table, own.name()).orElse(null);
    if (link == null) {
      return withQuarantines(own, own, null, Quarantines.of(table), counts);
    }
    TableAddress where = link.ledger(address);
    try {
      TableMetadata ledger = where.open().requireUuid(link.uuid()).metadata();
      JobRecord whole =
          JobRecord.list(ledger).stream()
              .filter(job -> job.name().equals(own.name()))
              .findFirst()
              .orElseThrow(() -> new FirnException("It has no offsets of this job"));
      return withQuarantines(
          own, whole.inTopicsOf(own), where.toString(), Quarantines.of(ledger), counts);
    } catch (IOException | FirnException e) {
      String problem = where + " cannot be read: " + explain.apply(e);
      return new Job(own, own, problem, Json.array(), "unknown", false);
    }
  }

  private void addOffsets(Report section, JobRecord job) throws IOException {
    Map<Log, Lag> lags =
        kafka.isEmpty() ? Map.of() : Lag.of(job.positions(), job.topicPattern(), kafka);
    if (!lags.isEmpty()) {
      // A sum that left out a partition would look better than it is.
      Long total =
          lags.values().stream().anyMatch(lag -> lag.problem() != null)
              ? null
              : Long.valueOf(lags.values().stream().mapToLong(Lag::records).sum());
      section.add("lag", total, Objects.toString(total, "unknown"));
    }
    Set<Log> logs = new TreeSet<>(job.positions().keySet());
    logs.addAll(lags.keySet());
    ArrayNode offsets = Json.array();
    section.add("offsets", offsets, logs.size() + " in all");
    for (Log log : logs) {
      Long offset =
          Optional.ofNullable(job.positions().get(log)).map(Position::offset).orElse(null);
      ObjectNode json =
          log.isFile()
              ? offsets.addObject().put("file", log.topic())
              : offsets.addObject().put("topic", log.topic()).put("partition", log.partition());
      json.put("offset", offset);
      String text = log + ": " + Objects.toString(offset, "not read yet");
      Lag lag = lags.get(log);
      if (lag != null && lag.problem() != null) {
        json.putNull("lag").put("problem", lag.problem());
        text += ", but " + lag.problem();
      } else if (lag != null) {
        json.put("lag", lag.records());
        text += ", lag " + lag.records();
      }
      section.addToText(text);
    }
  }

  /**
   * The table knows its quarantines, and each quarantine knows the jobs that have written to it.
   */
  private Job withQuarantines(
      JobRecord own,
      JobRecord progress,
      @Nullable String ledger,
      Set<String> names,
      QuarantineCounts counts) {
    ArrayNode json = Json.array();
    StringJoiner text = new StringJoiner("; ").setEmptyValue("none in use");
    boolean isCounted = progress.pendingBadRecords() == 0;
    for (String name : names) {
      try {
        QuarantineCounts.Count count = counts.in(name);
        if (SinkProgress.read(count.quarantine(), progress.sinkOfQuarantine()).isPresent()) {
          json.addObject()
              .put("table", name)
              .put("records", count.records())
              .put("of-this-table", count.ofTable());
          text.add(
              count.records()
                  + " records in "
                  + name
                  + (count.ofTable() == count.records()
                      ? ""
                      : ", " + count.ofTable() + " of them for this table"));
        }
      } catch (IOException | FirnException e) {
        json.addObject().put("table", name).putNull("records").put("problem", explain.apply(e));
        text.add(name + " cannot be read: " + explain.apply(e));
        isCounted = false;
      }
    }
    if (progress.pendingBadRecords() > 0) {
      text.add(progress.pendingBadRecords() + " records are still to be committed there");
    }
    return new Job(own, progress, ledger, json, text.toString(), isCounted);
  }
}
