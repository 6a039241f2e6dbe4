package dev.firn.internal.benchmarks;

import dev.firn.internal.sink.commit.FirnCheckpoints;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.directory.DirectoryCatalog;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.sink.IcebergCheckpoints;

/**
 * The committers of both sinks commit the same files to a table each, in turns. The rounds that
 * build up the history are the warm-up.
 */
final class CommitBenchmark {
  private static final int SNAPSHOTS = Integer.getInteger("snapshots", 3_000);
  private static final int FILES_PER_COMMIT = 4;

  /** Both merge their manifests about once in so many commits. */
  private static final int COMMITS_PER_ROUND = 100;

  private static final int ROUNDS = 5;

  /** So many that the rounds which count lie evenly around {@link #SNAPSHOTS}. */
  private static final int WARM_UP_COMMITS = SNAPSHOTS - ROUNDS * COMMITS_PER_ROUND / 2;

  /** A committer that takes descriptions of type {@code F}. */
  private record Contender<F>(
      Connector name,
      String location,
      Requests requests,
      Function<DataFile, F> convert,
      ThrowingConsumer<List<F>, Exception> committer,
      List<Double> millis) {

    double cpuMillisPerCommit(List<List<DataFile>> commits) throws Exception {
      List<List<F>> converted =
          commits.stream().map(files -> files.stream().map(convert).toList()).toList();
      long nanos =
          Meter.cpuNanos(
              () -> {
                for (List<F> files : converted) {
                  committer.accept(files);
                }
                return converted;
              });
      return nanos / 1e6 / commits.size();
    }
  }

  private final EventFiles files = new EventFiles();
  private final Contender<?> firn;
  private final Contender<?> iceberg;
  private final List<Contender<?>> order;

  private CommitBenchmark(Path directory) throws IOException {
    Configuration hadoop = CountedFileSystem.install();
    firn = firn(directory);
    iceberg = iceberg(directory, hadoop);
    order = new ArrayList<>(List.of(firn, iceberg));
  }

  static String run() throws Exception {
    Path directory = Files.createTempDirectory("firn-benchmark");
    try {
      return new CommitBenchmark(directory).measure();
    } finally {
      FileUtils.deleteDirectory(directory.toFile());
    }
  }

  private static Table createTable(Path directory) {
    Table table = Events.SHAPE.createTable(directory);
    // Firn's default. Without it, the versions of each table would take gigabytes.
    table.updateProperties().set("write.metadata.delete-after-commit.enabled", "true").commit();
    return table;
  }

  private static Contender<DataFile> firn(Path warehouse) throws IOException {
    Table table = createTable(warehouse.resolve("a"));
    Requests requests = new Requests();
    Storage storage = requests.storage();
    FirnCheckpoints checkpoints =
        new FirnCheckpoints(
            dev.firn.internal.table.load.Table.load(
                    new DirectoryCatalog(storage, "file://" + warehouse),
                    TableName.of("a"),
                    storage)
                .orElseThrow());
    return new Contender<>(
        Connector.FIRN,
        table.location(),
        requests,
        file -> file,
        checkpoints::commit,
        new ArrayList<>());
  }

  private static Contender<org.apache.iceberg.DataFile> iceberg(
      Path warehouse, Configuration hadoop) {
    Table table = createTable(warehouse.resolve("b"));
    PartitionSpec spec = table.spec();
    return new Contender<>(
        Connector.ICEBERG,
        table.location(),
        CountedFileSystem.REQUESTS,
        file -> EventFiles.forIceberg(file, spec),
        new IcebergCheckpoints(TableLoader.fromHadoopTable(table.location(), hadoop))::commit,
        new ArrayList<>());
  }

  private String measure() throws Exception {
    for (int done = 0; done < WARM_UP_COMMITS; done += 5 * COMMITS_PER_ROUND) {
      round("warm-up", Math.min(5 * COMMITS_PER_ROUND, WARM_UP_COMMITS - done));
    }
    for (Contender<?> contender : order) {
      contender.millis.clear();
      contender.requests.clear();
    }
    for (int round = 1; round <= ROUNDS; round++) {
      round("round " + round, COMMITS_PER_ROUND);
    }
    int commits = ROUNDS * COMMITS_PER_ROUND;
    double firnMillis = report(firn, commits);
    double icebergMillis = report(iceberg, commits);
    Table ours = TableContents.load(firn.location);
    Table theirs = TableContents.load(iceberg.location);
    if (!TableContents.digestOfFiles(ours).equals(TableContents.digestOfFiles(theirs))
        || ours.history().size() != theirs.history().size()) {
      throw new IllegalStateException("The tables differ");
    }
    return String.format(
        Locale.ROOT,
        "{\"benchmark\": \"commit\", \"ratio\": %.3f, \"bytes_ratio\": %.4f, \"writes\": %.2f, \"manifest_reads\": %.2f}",
        icebergMillis / firnMillis,
        (double) TableContents.metadataBytes(ours) / TableContents.metadataBytes(theirs),
        firn.requests.mean(Requests.Kind.WRITES, commits),
        firn.requests.mean(Requests.Kind.MANIFEST_READS, commits));
  }

  private void round(String name, int count) throws Exception {
    List<List<DataFile>> commits =
        Stream.generate(() -> files.next(FILES_PER_COMMIT)).limit(count).toList();
    for (Contender<?> contender : order) {
      double millis = contender.cpuMillisPerCommit(commits);
      contender.millis.add(millis);
      System.err.printf(
          Locale.ROOT, "%-8s %-8s %6.1f CPU ms/commit%n", name, contender.name, millis);
    }
    Collections.reverse(order);
  }

  private static double report(Contender<?> contender, int commits) {
    Spread millis = Spread.of(contender.millis);
    System.out.printf(
        "%-8s %s CPU ms/commit; %s%n",
        contender.name, millis, contender.requests.describe(commits));
    return millis.median();
  }
}
