package dev.firn.internal.benchmarks;

import com.sun.management.ThreadMXBean;
import dev.firn.internal.table.expression.FilterParser;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.scan.Scan;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Each library plans a scan of each of the {@link PlanTables}, in turns, in a JVM of its own with a
 * small heap.
 */
public final class PlanBenchmark {
  private static final String HEAP = "256m";
  private static final int WARM_UP_ROUNDS = 1;
  private static final int ROUNDS = 5;
  private static final int HEAP_SAMPLES = 20;

  /** About one file in a hundred has a longer duration, and they are in every manifest. */
  private static final int DURATION_MS = 25_000;

  /** Who plans, whose manifests, and after how many snapshots. */
  private record Case(Connector planner, Connector writer, int snapshots) {
    static Case whole(Connector planner, Connector writer) {
      return new Case(planner, writer, PlanTables.SNAPSHOTS);
    }
  }

  private static final Case FIRN = Case.whole(Connector.FIRN, Connector.FIRN);
  private static final Case ICEBERG = Case.whole(Connector.ICEBERG, Connector.ICEBERG);
  private static final Case FIRN_ON_ICEBERGS = Case.whole(Connector.FIRN, Connector.ICEBERG);
  private static final List<Case> GROWTH =
      List.of(
          new Case(Connector.FIRN, Connector.FIRN, 1),
          new Case(Connector.FIRN, Connector.FIRN, 3),
          FIRN);
  private static final List<Case> CASES =
      List.of(GROWTH.get(0), GROWTH.get(1), FIRN, ICEBERG, FIRN_ON_ICEBERGS);

  private final Path directory;
  private final int files;
  private final Map<Case, List<Double>> seconds = new HashMap<>();
  private final Map<Integer, Set<String>> foundBySnapshots = new HashMap<>();

  private PlanBenchmark(Path directory, int files) {
    this.directory = directory;
    this.files = files;
  }

  /** Returns the exit code of the JVM, which has printed the result. */
  static int fork() throws Exception {
    int files = Integer.getInteger("files", 1_000_000);
    try (Scratch scratch = Scratch.create()) {
      PlanTables.fill(scratch.path(), files);
      return Benchmarks.fork(HEAP, PlanBenchmark.class, scratch.path().toString(), "" + files);
    }
  }

  public static void main(String[] args) throws Exception {
    CountedFileSystem.install();
    System.out.println(new PlanBenchmark(Path.of(args[0]), Integer.parseInt(args[1])).run());
    System.exit(0);
  }

  private String run() throws Exception {
    List<Case> order = new ArrayList<>(CASES);
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++, Collections.reverse(order)) {
      for (Case next : order) {
        double cpuSeconds = measure(next);
        System.err.printf(
            Locale.ROOT,
            "%-8s %s %6.2f CPU s%n",
            round < 0 ? "warm-up" : "round " + (round + 1),
            describe(next),
            cpuSeconds);
        if (round >= 0) {
          seconds.computeIfAbsent(next, unused -> new ArrayList<>()).add(cpuSeconds);
        }
      }
    }
    for (Case each : CASES) {
      System.out.printf(
          "%s %s CPU s, %d found%s%n",
          describe(each),
          spread(each),
          found(each).size(),
          GROWTH.contains(each) ? memory(each) : "");
    }
    return String.format(
        Locale.ROOT,
        "{\"benchmark\": \"plan\", \"ratio\": %.3f, \"same_manifests_ratio\": %.3f, \"bytes_ratio\": %.4f}",
        spread(ICEBERG).median() / spread(FIRN).median(),
        spread(ICEBERG).median() / spread(FIRN_ON_ICEBERGS).median(),
        (double) manifestBytes(Connector.FIRN) / manifestBytes(Connector.ICEBERG));
  }

  private double measure(Case scan) throws Exception {
    Set<String> found = new HashSet<>();
    long nanos =
        Meter.cpuNanos(
            () -> {
              plan(scan, found::add);
              return found;
            });
    foundBySnapshots.putIfAbsent(scan.snapshots, found);
    if (found.isEmpty() || !found.equals(found(scan))) {
      throw new IllegalStateException(describe(scan) + " found other files");
    }
    return nanos / 1e9;
  }

  /** From loading the table to the location of the last file. */
  private void plan(Case scan, Consumer<String> found) throws IOException {
    if (scan.planner == Connector.FIRN) {
      Table table = TableAddress.of(PlanTables.of(directory, scan.writer).toString()).open();
      TableMetadata version = table.metadata();
      new Scan(
              table.storage(),
              version,
              version.schema(),
              FilterParser.parse("duration_ms > " + DURATION_MS, version.schema()))
          .contents(List.copyOf(version.history().snapshots().values()).get(scan.snapshots - 1))
          .forEach(
              task -> {
                found.accept(task.file().location());
                return true;
              });
      return;
    }
    try (CloseableIterable<FileScanTask> tasks =
        inIceberg(scan.writer)
            .newScan()
            .filter(Expressions.greaterThan("duration_ms", DURATION_MS))
            .planFiles()) {
      tasks.forEach(task -> found.accept(task.file().location()));
    }
  }

  /** One more run, which stops now and then to see what a full collection leaves. */
  private String memory(Case scan) throws IOException {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int step = Math.max(1, found(scan).size() / HEAP_SAMPLES);
    long before = Meter.liveBytes();
    long allocated = threads.getCurrentThreadAllocatedBytes();
    LongSummaryStatistics live = new LongSummaryStatistics();
    int[] seen = {0};
    plan(
        scan,
        location -> {
          if (seen[0]++ % step == 0) {
            live.accept(Meter.liveBytes());
          }
        });
    return String.format(
        Locale.ROOT,
        ", at most %.1f MB held, %.0f MB allocated",
        (live.getMax() - before) / 1e6,
        (threads.getCurrentThreadAllocatedBytes() - allocated) / 1e6);
  }

  private long manifestBytes(Connector writer) {
    return TableContents.manifestBytes(inIceberg(writer));
  }

  private org.apache.iceberg.Table inIceberg(Connector writer) {
    return TableContents.load("file://" + PlanTables.of(directory, writer));
  }

  private Set<String> found(Case scan) {
    return foundBySnapshots.getOrDefault(scan.snapshots, Set.of());
  }

  private Spread spread(Case scan) {
    return Spread.of(seconds.getOrDefault(scan, List.of()));
  }

  private String describe(Case scan) {
    return String.format(
        Locale.ROOT,
        "%-7s on %,9d files in the manifests of %-7s",
        scan.planner,
        files / PlanTables.SNAPSHOTS * scan.snapshots,
        scan.writer);
  }
}
