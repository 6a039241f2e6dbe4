package dev.firn.internal.demo;

import dev.firn.FirnException;
import dev.firn.internal.data.format.BatchReader;
import dev.firn.internal.data.format.files.DataFileReaders;
import dev.firn.internal.data.vector.LongVector;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.schema.Micros;
import dev.firn.internal.table.schema.NameMapping;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.storage.Locations;
import dev.firn.table.FirnTable;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The whole story in a minute: Kafka into a table through a failure, out again, and compacted. */
public final class Demo {
  private static final String TOPIC = "events";
  private static final int EVENTS_PER_TICK = 1_000;
  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(2);
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final FirnTable location;
  private final PrintWriter progress;
  private final DemoJobs jobs;
  private final long startNanos = System.nanoTime();

  /** The table goes to {@code demo/events} in the warehouse, or beside it if that is taken. */
  public Demo(Path warehouse, PrintWriter progress) {
    Path path = warehouse.resolve("demo/events");
    for (int n = 2; Files.exists(path); n++) {
      path = path.resolveSibling("events_" + n);
    }
    this.location = FirnTable.at(path.toString());
    this.progress = progress;
    this.jobs = new DemoJobs(location);
  }

  /** Prints its results only once it has checked them. */
  public void run(PrintWriter out) throws Exception {
    say("Starting Kafka");
    try (EmbeddedKafka kafka = new EmbeddedKafka();
        Clicks clicks = new Clicks(kafka, TOPIC)) {
      kafka.createTopic(TOPIC, 4);
      try {
        say("Starting Flink: Kafka into an hourly table, and a reader that follows the table");
        jobs.startPipeline(kafka.bootstrapServers(), TOPIC);
        jobs.startFollower();
        Table table = TableAddress.of(location.options()).open();
        stream(clicks, table);
        compactAndReport(clicks, table, out);
      } finally {
        jobs.cancel();
      }
    }
  }

  private void stream(Clicks clicks, Table table) throws IOException, InterruptedException {
    boolean sabotaged = false;
    Duration nextReport = Duration.ZERO;
    while (jobs.streamed().total() < Clicks.TOTAL) {
      jobs.checkRunning();
      if (elapsed().compareTo(PATIENCE) > 0) {
        throw new FirnException(
            "Only "
                + jobs.streamed().total()
                + " of "
                + Clicks.TOTAL
                + " events arrived within "
                + PATIENCE.toMinutes()
                + " minutes");
      }
      // Half the events wait for the failure, so that it is sure to fall between two commits.
      if (sabotaged || clicks.produced() < Clicks.TOTAL / 2) {
        clicks.send(EVENTS_PER_TICK);
      }
      table.refresh();
      if (!sabotaged && total(table, "total-records") >= Clicks.TOTAL / 3) {
        say("Failing a task on purpose; Flink restarts the job from its last checkpoint");
        jobs.failATask();
        sabotaged = true;
      }
      if (elapsed().compareTo(nextReport) >= 0) {
        reportCounts(clicks, table);
        nextReport = elapsed().plus(REPORT_INTERVAL);
      }
      Thread.sleep(TICK.toMillis());
    }
    table.refresh();
    reportCounts(clicks, table);
  }

  private void compactAndReport(Clicks clicks, Table table, PrintWriter out) throws Exception {
    int filesBefore = Scan.currentFiles(table).size();
    int snapshotsBefore = table.metadata().history().snapshots().size();
    say("Compacting, while both jobs keep running");
    jobs.compact();
    say("Stopping the reader, and expiring all snapshots but the newest");
    jobs.expire();

    say("Reading the table back");
    int snapshotsAfter = table.refresh().history().snapshots().size();
    List<DataFile> files = Scan.currentFiles(table);
    Tally stored = readBack(table, files);
    jobs.checkRunning();
    stored.check("stored", clicks.produced());
    jobs.streamed().check("streamed", clicks.produced());
    long hours = files.stream().map(DataFile::partition).distinct().count();
    if (jobs.restarts() != 1 || files.size() != hours || snapshotsAfter != 1) {
      throw new FirnException(
          "Expected 1 restart, "
              + hours
              + " files and 1 snapshot, but found "
              + jobs.restarts()
              + ", "
              + files.size()
              + " and "
              + snapshotsAfter);
    }

    out.printf(
        Locale.ROOT,
        "%nproduced %d = stored %d = streamed %d: each event exactly once, through %d failover%n",
        clicks.produced(),
        stored.total(),
        jobs.streamed().total(),
        jobs.restarts());
    out.printf(
        Locale.ROOT,
        "partitions: %d hours, with each event in its own, though %d came over an hour late%n",
        hours,
        clicks.late());
    out.printf(
        Locale.ROOT, "files:      %d before compaction, %d after%n", filesBefore, files.size());
    out.printf(
        Locale.ROOT, "snapshots:  %d before expiry, %d after%n", snapshotsBefore, snapshotsAfter);
    out.printf(Locale.ROOT, "table:      %s%n", Locations.toPath(location.toString()));
  }

  /** Tallies the ids, and checks each event's time against the partition of its file. */
  private static Tally readBack(Table table, List<DataFile> files) throws IOException {
    StructType idAndTime = new StructType(table.metadata().schema().fields().subList(0, 2));
    Tally stored = new Tally();
    for (DataFile file : files) {
      StructVector batch = new StructVector(idAndTime.fields());
      try (BatchReader reader =
          new DataFileReaders(table.storage(), NameMapping.NONE)
              .open(file, table.metadata().spec(), idAndTime)) {
        while (reader.next(batch)) {
          for (int row = 0; row < batch.size(); row++) {
            stored.add(((LongVector) batch.child(0)).get(row));
            long hour = ((LongVector) batch.child(1)).get(row) / Micros.PER_HOUR;
            if (!file.partition().equals(Partition.of((int) hour))) {
              throw new FirnException(file.location() + " holds an event of another hour");
            }
          }
        }
      }
    }
    return stored;
  }

  private void reportCounts(Clicks clicks, Table table) {
    say(
        String.format(
            Locale.ROOT,
            "  produced %,7d   stored %,7d   streamed %,7d   files %3d   snapshots %2d",
            clicks.produced(),
            total(table, "total-records"),
            jobs.streamed().total(),
            total(table, "total-data-files"),
            table.metadata().history().snapshots().size()));
  }

  private static long total(Table table, String key) {
    return Long.parseLong(
        table
            .metadata()
            .history()
            .current()
            .map(snapshot -> snapshot.summary().get(key))
            .orElse("0"));
  }

  private void say(String message) {
    progress.printf(Locale.ROOT, "%3ds  %s%n", elapsed().toSeconds(), message);
    progress.flush();
  }

  private Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - startNanos);
  }
}
