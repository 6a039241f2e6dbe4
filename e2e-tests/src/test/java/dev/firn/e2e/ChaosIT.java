package dev.firn.e2e;

import static dev.firn.e2e.ClusterJob.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.FormatMethod;
import dev.firn.e2e.ChaosJobs.Job;
import dev.firn.e2e.Load.Kind;
import dev.firn.internal.demo.EmbeddedKafka;
import dev.firn.internal.table.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Every job at once on a real cluster, under one fault after another. See e2e-tests/chaos. */
@Tag("chaos")
@Timeout(value = 7, unit = TimeUnit.DAYS) // Its length is chosen, and each wait has a limit.
class ChaosIT {
  private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("firn.chaos.minutes", 10));
  private static final long SEED = Long.getLong("firn.chaos.seed", 1);
  private static final Duration POLL = Duration.ofSeconds(3);
  private static final Pattern FAULTS =
      Pattern.compile(System.getProperty("firn.chaos.faults", ""));

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final Random random = new Random(SEED);
  private final Map<String, List<Duration>> recoveries = new TreeMap<>();
  private final Set<String> maintenance = new HashSet<>();
  private ChaosFaults faults;
  private ChaosJobs jobs;
  private Audit audit;

  @Test
  void everyRecordIsAccountedFor() throws Throwable {
    say("Seed %d, for %d minutes. Logs are in %s", SEED, LENGTH.toMinutes(), directory);
    try (EmbeddedKafka kafka = new EmbeddedKafka();
        Load load = new Load(kafka, SEED);
        RestServer catalog = new RestServer();
        Gateway gateway = new Gateway(catalog.uri);
        ChaosMirror mirror = new ChaosMirror(directory, kafka, forPyIceberg(catalog), SEED);
        FlinkCluster flink =
            new FlinkCluster(directory, kafka, gateway.uri, ChaosFaults.settings(directory))) {
      faults = new ChaosFaults(flink, gateway, mirror.debezium, random);
      jobs = new ChaosJobs(flink, directory);
      audit = new Audit(name -> catalog.backend.loadTable(TableIdentifier.of("chaos", name)), load);
      Map<String, Executable> kinds = chosenFaults();
      startJobs();
      try (OrdersReader reader = new OrdersReader(load, forPyIceberg(catalog), "chaos.orders")) {
        injectFaults(
            kinds,
            mirror,
            () -> {
              faults.checkProcesses();
              load.check();
              mirror.check();
              reader.check();
            });
        load.stop();
        long transactions = 2 * mirror.stop();
        finish(load, mirror);
        long reads = reader.finish();
        report(load);
        say("%,d transactions left the mirror equal to its database", transactions);
        say("PyIceberg read the orders %,d times", reads);
      }
    }
  }

  /** Past the gateway, and with time enough to sit out a pause of the store. */
  private static JsonNode forPyIceberg(RestServer catalog) throws Exception {
    ObjectNode properties = Json.object().put("type", "rest").put("uri", catalog.uri);
    Lake.pyMinio().forEach(properties::put);
    return properties.put("s3.connect-timeout", "300").put("s3.request-timeout", "300");
  }

  private Map<String, Executable> chosenFaults() {
    Map<String, Executable> kinds = new TreeMap<>(faults.all());
    for (Job job : Job.values()) {
      kinds.put(job + " rescaled", () -> say("  to %d", jobs.rescale(job, random)));
    }
    Set<String> names = Set.copyOf(kinds.keySet());
    kinds.keySet().removeIf(FAULTS.asPredicate().negate());
    assertThat(kinds).as("the faults that match %s, of %s", FAULTS, names).isNotEmpty();
    return kinds;
  }

  private void startJobs() throws Exception {
    say("Starting the jobs");
    jobs.start(Job.INGEST);
    jobs.start(Job.MIRROR);
    // The ingest job creates the database, and the columns that the reader asks for.
    awaitRows(List.of("events"));
    jobs.startSqlJobs();
    jobs.start(Job.COMPACTION);
    awaitRows(Audit.TABLES);
  }

  private void awaitRows(List<String> tables) {
    patiently("the first rows of " + tables)
        .pollInterval(POLL)
        .ignoreExceptionsMatching(
            e -> e instanceof NoSuchTableException || e instanceof IOException)
        .failFast(faults::checkProcesses)
        .until(() -> jobs.allRun() && tables.stream().allMatch(table -> audit.rows(table) > 0));
  }

  /** In shuffled rounds, until the time is up and each has come once. */
  private void injectFaults(
      Map<String, Executable> kinds, ChaosMirror mirror, ThrowingRunnable checkOthers)
      throws Throwable {
    List<String> deck = new ArrayList<>();
    Instant end = Instant.now().plus(LENGTH);
    while (Instant.now().isBefore(end) || recoveries.size() < kinds.size()) {
      if (deck.isEmpty()) {
        deck.addAll(kinds.keySet());
        Collections.shuffle(deck, random);
      }
      String name = deck.remove(0);
      say("%s", name);
      kinds.get(name).execute();
      recoveries.computeIfAbsent(name, unused -> new ArrayList<>()).add(awaitRecovery(checkOthers));
      maintenance.addAll(audit.maintenanceTasks());
      audit.checkNoEqualityDeletes();
      // The mirror lags behind, so it may differ, but it must be readable.
      mirror.compare();
    }
  }

  /** Every task runs again, and then every table gets a commit. */
  private Duration awaitRecovery(ThrowingRunnable checkOthers) {
    Instant start = Instant.now();
    patiently("all tasks to run").pollInterval(POLL).failFast(checkOthers).until(jobs::allRun);
    Map<String, Long> before = audit.lastWrites();
    patiently("a commit to every table after " + before)
        .pollInterval(POLL)
        .failFast(checkOthers)
        .until(
            () ->
                jobs.allRun()
                    && audit.lastWrites().entrySet().stream()
                        .allMatch(last -> last.getValue() > before.get(last.getKey())));
    return Duration.between(start, Instant.now());
  }

  private void finish(Load load, ChaosMirror mirror) throws Exception {
    say("Waiting for the last records");
    long good = audit.sent(Kind.GOOD);
    long bad = audit.sent(Kind.BAD);
    patiently("the last events")
        .until(() -> audit.rows("events_copy") >= good && audit.rows("quarantine") >= bad);
    patiently("the last changes").untilAsserted(audit::checkTotals);
    patiently("the last transactions").untilAsserted(mirror::checkEqual);
    patiently("the lookups to find the last changes")
        .untilAsserted(
            () -> {
              int first = load.lookUpLastChanges();
              int all = load.lookups().size();
              patiently("the last lookups").until(() -> audit.rows("lookups") >= all);
              audit.checkLookupsAreCurrent(first);
            });
    // A short run can get here before maintenance has done all that it should.
    patiently("compaction and expiry")
        .pollInterval(POLL)
        .untilAsserted(
            () -> {
              maintenance.addAll(audit.maintenanceTasks());
              assertThat(maintenance).contains("events: compaction", "orders: compaction");
              audit.checkExpiry();
            });
    for (Job job : EnumSet.complementOf(EnumSet.of(Job.COMPACTION))) {
      jobs.stop(job);
    }
    jobs.cancel(Job.COMPACTION);

    say("Auditing");
    audit.checkIngest();
    audit.checkCopy("events_copy");
    audit.checkOrders();
    audit.checkTotals();
    audit.checkLookups();
    mirror.checkEqual();
    audit.checkNoEqualityDeletes();
    assertThat(maintenance)
        .as("no sink leaves deletes to convert")
        .noneMatch(task -> task.endsWith(": delete-conversion"));
  }

  private void report(Load load) throws Exception {
    long files = audit.checkRetainedFiles();
    recoveries.forEach(
        (name, times) ->
            say(
                "%s: %d times, recovered within %d s",
                name, times.size(), Collections.max(times).toSeconds()));
    say("Maintenance did %s", new TreeSet<>(maintenance));
    say("%,d snapshots left %,d data files", audit.snapshotsEver(), files);
    say(
        "%,d events = %,d stored and copied + %,d quarantined + %,d tombstones",
        load.events(), audit.rows("events"), audit.rows("quarantine"), audit.sent(Kind.TOMBSTONE));
    say("%,d changes left %,d orders, and their totals", load.changes(), load.orders().size());
    say("%,d lookups found their orders", audit.rows("lookups"));
  }

  @FormatMethod
  private static void say(String format, Object... arguments) {
    System.out.printf(
        "chaos %tT: %s%n",
        LocalTime.now(ZoneOffset.UTC), String.format(Locale.ROOT, format, arguments));
  }
}
