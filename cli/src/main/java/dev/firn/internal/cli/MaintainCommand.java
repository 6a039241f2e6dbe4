package dev.firn.internal.cli;

import dev.firn.compaction.CompactionJob;
import dev.firn.internal.compaction.CommitFunction;
import dev.firn.internal.demo.EmbeddedFlink;
import dev.firn.table.FirnTable;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "maintain",
    description =
        "Compacts a table's small files and expires its old snapshots, on an embedded Flink.")
final class MaintainCommand extends Subcommand {
  @Parameters(paramLabel = "TABLE", description = "The table's directory.")
  String table = "";

  @Option(
      names = "--once",
      description = "End after one round, instead of running one every minute.")
  boolean once;

  @Option(
      names = "--retain-last",
      paramLabel = "N",
      description =
          "Keep this many snapshots whatever their age. Default: the table's setting, or 1.")
  @Nullable Integer retainLast;

  @Option(
      names = "--expire-older-than",
      paramLabel = "D",
      description =
          "Expire the others at this age, such as 0s or 3d. Default: the table's setting, or 5d.")
  @Nullable Duration expireOlderThan;

  @Override
  void run(PrintWriter out, PrintWriter progress) throws Exception {
    FirnTable location = FirnTable.at(table);
    CompactionJob job = CompactionJob.forTable(location).once(once);
    if (retainLast != null) {
      job.retainLast(retainLast);
    }
    if (expireOlderThan != null) {
      job.expireOlderThan(expireOlderThan);
    }
    Configuration configuration = EmbeddedFlink.configuration();
    configuration.set(
        CoreOptions.DEFAULT_PARALLELISM, Math.min(4, Runtime.getRuntime().availableProcessors()));
    // With no web interface to show a restart loop, a lasting failure has to end the command.
    configuration.addAll(once ? new Configuration() : EmbeddedFlink.fewRestarts());
    JobClient client = job.submit(new StreamExecutionEnvironment(configuration));
    progress.println("Maintaining " + location + (once ? "" : " every minute, until interrupted"));

    Map<String, Object> counts = client.getJobExecutionResult().get().getAllAccumulatorResults();
    out.println(
        "Compacted "
            + counts.getOrDefault(CommitFunction.FILES_REPLACED, 0)
            + " files into "
            + counts.getOrDefault(CommitFunction.FILES_WRITTEN, 0)
            + ".");
    out.println(
        "Expired "
            + counts.getOrDefault(CommitFunction.SNAPSHOTS_EXPIRED, 0)
            + " snapshots and deleted "
            + counts.getOrDefault(CommitFunction.DATA_FILES_DELETED, 0)
            + " data files.");
  }
}
