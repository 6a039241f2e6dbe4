package dev.firn.internal.cli;

import dev.firn.FirnException;
import dev.firn.internal.demo.EmbeddedFlink;
import dev.firn.internal.ingest.job.Ingest;
import dev.firn.internal.ingest.job.IngestFlags;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "ingest",
    sortOptions = false,
    sortSynopsis = false,
    abbreviateSynopsis = true,
    description = "Takes Kafka topics or a JSON file into a table, on an embedded Flink.")
final class IngestCommand extends Subcommand {
  private static final long REPORT_SECONDS = 5;

  @Mixin IngestFlags flags = new IngestFlags();

  @Override
  void run(PrintWriter out, PrintWriter progress) throws Exception {
    Configuration configuration =
        EmbeddedFlink.configuration().set(CoreOptions.DEFAULT_PARALLELISM, 1);
    configuration.addAll(EmbeddedFlink.fewRestarts());
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(configuration);
    Ingest ingest = Ingest.addTo(env, flags, progress::println);
    CompletableFuture<?> end = env.executeAsync(ingest.jobName()).getJobExecutionResult();
    while (true) {
      try {
        end.get(REPORT_SECONDS, TimeUnit.SECONDS);
        out.println(ingest.catchUp(line -> {}));
        return;
      } catch (TimeoutException running) {
        report(ingest, progress);
      }
    }
  }

  /** The job rides out an outage of the catalog, so the command must too. */
  private static void report(Ingest ingest, PrintWriter progress) {
    try {
      ingest.catchUp(progress::println);
    } catch (IOException | FirnException e) {
      progress.println("Warning: " + Failures.describe(e));
    }
  }
}
