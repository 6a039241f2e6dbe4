package dev.firn.ingest;

import dev.firn.PublicApi;
import dev.firn.internal.flink.Flags;
import dev.firn.internal.ingest.job.Ingest;
import dev.firn.internal.ingest.job.IngestFlags;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A Flink job that takes Kafka topics into a table, exactly once. It creates and evolves the table,
 * sets bad records aside, and resumes from the table alone.
 *
 * <pre>{@code
 * flink run firn-ingest-job-bundle.jar --topic clicks --bootstrap-servers kafka:9092 \
 *     --table /lake/clicks --partitioning 'hour(time)' --quarantine /lake/bad
 * }</pre>
 */
@PublicApi
public final class IngestJob {
  private IngestJob() {}

  /** Takes the flags of {@code firn ingest}. */
  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.execute(
        Ingest.addTo(env, Flags.parse(new IngestFlags(), args), System.out::println).jobName());
  }
}
