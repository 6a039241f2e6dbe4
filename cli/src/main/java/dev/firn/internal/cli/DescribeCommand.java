package dev.firn.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.write.UncommittedFiles;
import dev.firn.internal.flink.options.KnownProperties;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.Partitioning;
import dev.firn.internal.table.progress.Completeness;
import dev.firn.internal.table.progress.ConsumerTags;
import dev.firn.internal.table.progress.Rollbacks;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SinkRegistry;
import dev.firn.internal.table.progress.Stamp;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "describe",
    description = "Shows a table's schema, health, completeness, sinks and consumers.")
final class DescribeCommand extends Subcommand {
  @Mixin TableArgument table = new TableArgument();

  @Override
  void run(PrintWriter out, PrintWriter progress) throws IOException {
    Table opened = table.address().open();
    TableMetadata metadata = opened.metadata();
    String partitioning = Partitioning.format(metadata.spec(), metadata.schema());
    print(out, "location", metadata.location());
    print(out, "format version", metadata.formatVersion());
    print(out, "partitioning", partitioning.isEmpty() ? "none" : partitioning);
    print(out, "snapshots", metadata.history().snapshots().size());
    describeBranch(out, metadata, SnapshotRef.MAIN);

    describeHealth(out, opened);
    out.println("\ncolumns");
    metadata.schema().fields().forEach(field -> out.println("  " + field));

    for (String name : new TreeSet<>(metadata.history().refs().keySet())) {
      if (!name.equals(SnapshotRef.MAIN)
          && requireNonNull(metadata.history().refs().get(name)).isBranch()) {
        out.println("\nbranch " + name);
        describeBranch(out, metadata, name);
      }
    }
    UncommittedFiles uncommitted = UncommittedFiles.find(opened);
    for (SinkRegistry.Registration registration : SinkRegistry.list(metadata)) {
      out.println("\nsink " + registration.sink().name());
      describeSink(out, metadata, registration.sink());
      List<String> files = uncommitted.of(registration);
      print(out, "uncommitted files", files.size());
      files.stream().limit(10).forEach(file -> out.println("  " + file));
    }

    ConsumerTags.list(metadata.history())
        .forEach(
            (name, start) -> {
              out.println("\nconsumer " + name);
              print(out, "goes on from", start);
              metadata
                  .history()
                  .snapshot(start.snapshotId())
                  .ifPresent(
                      snapshot ->
                          print(
                              out,
                              "committed at",
                              Instant.ofEpochMilli(snapshot.timestampMillis())));
            });
    out.println("\nproperties");
    metadata
        .properties()
        .asMap()
        .forEach(
            (key, value) -> {
              if (!key.startsWith("firn.") || KnownProperties.contains(key)) {
                out.println("  " + key + " = " + value);
              }
            });
  }

  private static void describeHealth(PrintWriter out, Table table) throws IOException {
    out.println("\nhealth");
    Health health;
    try {
      health = Health.of(table);
    } catch (IOException | FirnException e) {
      print(out, "unknown", Failures.describe(e));
      return;
    }
    health.figures().forEach((name, value) -> print(out, name, value));
    print(
        out,
        "oldest snapshot",
        table.metadata().history().snapshots().values().stream()
            .min(Comparator.comparingLong(Snapshot::timestampMillis))
            .map(snapshot -> describe(Stamp.of(snapshot)))
            .orElse("none"));
    out.println("\ndata files by size");
    health.histogram().forEach(line -> out.println("  " + line));
  }

  private static void describeBranch(PrintWriter out, TableMetadata table, String branch) {
    Optional<Snapshot> head = table.history().head(branch);
    print(
        out, "current snapshot", head.map(snapshot -> describe(Stamp.of(snapshot))).orElse("none"));
    for (String total : List.of("records", "data-files", "files-size")) {
      print(
          out,
          total.replace('-', ' '),
          head.map(snapshot -> snapshot.summary().getOrDefault("total-" + total, "unknown"))
              .orElse("0"));
    }
    print(
        out,
        "complete up to",
        Completeness.read(table, branch).map(mark -> mark.upTo().toString()).orElse("unknown"));
  }

  private static void describeSink(PrintWriter out, TableMetadata table, SinkId sink) {
    Optional<SinkProgress> progress = SinkProgress.read(table, sink);
    print(out, "branch", sink.branch());
    print(
        out,
        "last checkpoint",
        progress.map(last -> String.valueOf(last.batch().checkpointId())).orElse("none"));
    print(
        out,
        "last snapshot",
        progress
            .map(SinkProgress::stamp)
            .map(
                stamp ->
                    describe(stamp)
                        + (Rollbacks.tookOut(table, stamp, sink.branch()) ? ", rolled back" : ""))
            .orElse("none"));
    print(
        out,
        "watermark",
        SinkProgress.watermark(table, sink)
            .map(millis -> Instant.ofEpochMilli(millis).toString())
            .orElse("none, which holds back completeness"));
  }

  private static String describe(Stamp snapshot) {
    return snapshot.snapshotId() + " at " + Instant.ofEpochMilli(snapshot.timestampMillis());
  }

  private static void print(PrintWriter out, String name, Object value) {
    out.printf(Locale.ROOT, "%-19s%s%n", name, value);
  }
}
