package dev.firn.internal.cli;

import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Snapshot;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "history", description = "Lists a table's snapshots, oldest first.")
final class HistoryCommand extends Subcommand {

  @Mixin TableArgument table = new TableArgument();

  @Override
  void run(PrintWriter out, PrintWriter progress) throws IOException {
    History history = table.address().open().metadata().history();
    print(
        out,
        "committed",
        "snapshot",
        "operation",
        "+files",
        "-files",
        "+rows",
        "total rows",
        "refs");
    for (Snapshot snapshot :
        history.snapshots().values().stream()
            .sorted(
                Comparator.comparingLong(Snapshot::sequenceNumber)
                    .thenComparingLong(Snapshot::timestampMillis))
            .toList()) {
      Map<String, String> summary = snapshot.summary();
      String refs =
          history.refs().entrySet().stream()
              .filter(ref -> ref.getValue().snapshotId() == snapshot.snapshotId())
              .map(Map.Entry::getKey)
              .sorted()
              .collect(Collectors.joining(","));
      print(
          out,
          Instant.ofEpochMilli(snapshot.timestampMillis()),
          snapshot.snapshotId(),
          snapshot.operation(),
          summary.getOrDefault("added-data-files", "-"),
          summary.getOrDefault("deleted-data-files", "-"),
          summary.getOrDefault("added-records", "-"),
          summary.getOrDefault("total-records", "?"),
          refs);
    }
  }

  private static void print(PrintWriter out, Object... cells) {
    out.println(
        String.format(Locale.ROOT, "%-24s  %-19s  %-9s  %7s  %7s  %12s  %12s  %s", cells)
            .stripTrailing());
  }
}
