package dev.firn.internal.sink.commit;

import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.CatalogOptions;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.storage.Locations;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.apache.flink.util.ExceptionUtils;

/**
 * One seeded history of a few tables. The committers, the commit loop, the directory catalog,
 * manifests and the tasks of maintenance are the real ones. Flink and the store are simulated, and
 * each table's {@link Model} judges.
 */
public final class Simulation {
  private static final int STEPS_WITH_FAULTS = 80;
  private static final int MAX_STEPS_TO_FINISH = 5_000;
  private static final double USER_RATE = 0.1;
  private static final int TRACE_LINES_SHOWN = 150;

  /** Who writes to which tables. The seeds take turns among these. */
  enum Kind {
    /** Sinks for one table that only grows. */
    APPENDS,
    /** Sinks for one table whose rows change, by upserts, statements and rollbacks. */
    CHANGES,
    /** Sinks for many tables, of both sorts. */
    MANY_TABLES,
    /** An ingest job for such tables, at times beside a sink. */
    LEDGER;

    private static final List<Kind> TURNS = List.of(values());

    static Kind of(long seed) {
      return TURNS.get(Math.floorMod(seed, TURNS.size()));
    }

    /** The seed of this kind with this number, counted from zero. */
    long seed(long number) {
      return number * TURNS.size() + TURNS.indexOf(this);
    }
  }

  /** A line of the trace. */
  record Step(String process, String event) {
    String eventWithoutNumber() {
      return Character.isDigit(event.charAt(event.length() - 1))
          ? event.substring(0, event.lastIndexOf(' '))
          : event;
    }

    @Override
    public String toString() {
      return process + " " + event;
    }
  }

  final Kind kind;
  final Random random;
  final Scheduler scheduler;
  final MemoryStorage store = new MemoryStorage();
  final CatalogOptions catalog;

  /** Those that get rows. */
  final List<Model> tables = new ArrayList<>();

  double faultRate;
  double stallRate;
  double crashRate;

  private final long seed;
  private final String warehouse;
  private final List<Model> tablesAndLedger = new ArrayList<>();
  private final List<SimulatedJob> jobs = new ArrayList<>();
  private final List<TableCommitters> committers = new ArrayList<>();
  private final List<Step> trace = new ArrayList<>();

  Simulation(long seed) {
    this(seed, "memory://store/warehouse");
  }

  /** The files stay in memory, wherever their names say that they are. */
  Simulation(long seed, String warehouse) {
    this.seed = seed;
    this.warehouse = Locations.normalize(warehouse);
    kind = Kind.of(seed);
    random = new Random(new SplittableRandom(seed).nextLong());
    scheduler = new Scheduler(random);
    catalog = new CatalogOptions(Map.of("warehouse", this.warehouse));
  }

  /** Runs the first seeds of a kind, and throws at the first that breaks the model. */
  public static void runSeeds(String kind, int count) {
    for (int number = 0; number < count; number++) {
      new Simulation(Kind.valueOf(kind).seed(number)).run();
    }
  }

  /** Returns everything that happened. */
  List<Step> run() {
    try {
      scheduler.run(this::direct);
      return trace;
    } catch (Throwable e) {
      throw new AssertionError(
          "Seed %d: %s\nIts last steps:\n%s"
              .formatted(
                  seed,
                  e.getMessage(),
                  trace.stream()
                      .skip(Math.max(0, trace.size() - TRACE_LINES_SHOWN))
                      .map(Step::toString)
                      .collect(Collectors.joining("\n"))),
          e);
    } finally {
      committers.forEach(TableCommitters::close);
    }
  }

  TableAddress address(String table) {
    return new TableAddress(catalog, TableName.parse(table));
  }

  Table open(String table, Storage storage) throws IOException {
    return Table.load(new DirectoryCatalog(storage, warehouse), TableName.parse(table), storage)
        .orElseThrow(() -> new AssertionError("The table " + table + " was not found"));
  }

  /** A zombie may go on committing until the history ends. */
  TableCommitters closeAtEnd(TableCommitters ofAProcess) {
    committers.add(ofAProcess);
    return ofAProcess;
  }

  /** Judges the tables after a change of the store. */
  void check() throws IOException {
    for (Model table : tablesAndLedger) {
      table.check();
    }
  }

  /** Whether a failure is one that faults and races may cause. */
  static boolean gaveUp(Exception failure) {
    return UnreliableStorage.isFault(failure)
        || ExceptionUtils.findThrowableWithMessage(failure, "Gave up").isPresent();
  }

  boolean happens(double probability) {
    return random.nextDouble() < probability;
  }

  /** In steps: mostly less than a commit takes, and at times many commits. */
  int delay() {
    return random.nextInt(1 << (3 + random.nextInt(8)));
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void note(String process, String event) {
    trace.add(new Step(process, event));
  }

  private void direct() throws Exception {
    createTables();
    createJobs();
    faultRate = pick(List.of(0.0, 0.003, 0.01, 0.02));
    stallRate = pick(List.of(0.001, 0.005, 0.02));
    crashRate = pick(List.of(0.01, 0.05, 0.15));
    double maintenanceRate = pick(List.of(0.0, 0.04, 0.1));
    for (int step = 0; step < STEPS_WITH_FAULTS && !areJobsFinished(); step++) {
      stepAJob();
      if (happens(maintenanceRate)) {
        Model table = pick(tablesAndLedger);
        String name = "maintenance/" + step;
        scheduler.spawn(0, () -> SimulatedMaintenance.runOnce(this, table, name));
      }
      if (pick(tables) instanceof ChangeModel changing && happens(USER_RATE)) {
        String name = "user/" + step;
        scheduler.spawn(0, () -> SimulatedUser.actOnce(this, changing, name));
      }
      scheduler.pause(random.nextInt(30));
    }

    faultRate = 0;
    stallRate = 0;
    crashRate = 0;
    for (int step = 0; !areJobsFinished(); step++) {
      if (step == MAX_STEPS_TO_FINISH) {
        throw new AssertionError("The jobs do not finish, though the faults have stopped");
      }
      stepAJob();
      scheduler.pause(10);
    }
    scheduler.awaitOthers();
  }

  private void stepAJob() throws Exception {
    SimulatedJob job = pick(jobs);
    if (!job.isFinished()) {
      job.step();
    }
  }

  private boolean areJobsFinished() {
    return jobs.stream().allMatch(SimulatedJob::isFinished);
  }

  private boolean hasOneTable() {
    return kind == Kind.APPENDS || kind == Kind.CHANGES;
  }

  private void createTables() throws IOException {
    int count = hasOneTable() ? 1 : 2 + random.nextInt(3);
    for (String name : List.of("w", "x", "y", "z").subList(0, count)) {
      String location = warehouse + "/db/" + name;
      boolean changes = hasOneTable() ? kind == Kind.CHANGES : happens(0.35);
      tables.add(
          create(
              changes
                  ? new ChangeModel(store, location, random)
                  : new AppendModel(store, location)));
    }
  }

  private void createJobs() throws IOException {
    int count = pick(hasOneTable() ? List.of(1, 2, 2, 3) : List.of(1, 1, 2));
    for (String name : List.of("a", "b", "c").subList(0, count)) {
      boolean first = jobs.isEmpty();
      String branch = first || happens(0.8) ? SnapshotRef.MAIN : "audit";
      JobInput input = new JobInput(this, name, branch, 2 * tables.size() + random.nextInt(12));
      if (first && kind == Kind.LEDGER) {
        Model ledger = create(new LedgerModel(store, warehouse + "/db/firn_ledger_" + name));
        jobs.add(new SimulatedIngest(this, input, ledger));
      } else {
        jobs.add(new SimulatedSink(this, input, !hasOneTable(), first || happens(0.7)));
      }
    }
  }

  /** With limits so low that a short history merges manifests and deletes old versions. */
  private Model create(Model table) throws IOException {
    Map<String, String> properties = new HashMap<>(table.properties());
    properties.put("commit.retry.max-wait-ms", "0");
    properties.put("commit.retry.num-retries", pick(List.of("0", "2", "100")));
    properties.put("commit.manifest.min-count-to-merge", pick(List.of("2", "4")));
    properties.put("write.parquet.compression-codec", "uncompressed");
    properties.put("write.target-file-size-bytes", pick(List.of("2500", "1000000")));
    properties.put("write.metadata.previous-versions-max", pick(List.of("1", "3", "100")));
    properties.put(TableProperties.HEARTBEAT_CHECKPOINTS.key(), "2");
    new DirectoryCatalog(store, warehouse)
        .create(TableName.parse(table.name), table.layout(), new TableProperties(properties));
    table.check();
    tablesAndLedger.add(table);
    return table;
  }
}
