package dev.firn.internal.benchmarks;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.internal.table.json.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/**
 * Writes events as they happen while another job follows the table, and times checkpoints and the
 * way of each row.
 */
final class DelayBenchmark {
  private static final int ROWS_PER_SECOND = 20_000;
  private static final int ROWS = 22 * ROWS_PER_SECOND;
  private static final Contest.Rounds ROUNDS = Contest.Rounds.of(1, 3);
  private static final Events EVENTS = new Events();

  // By id, when a row was made and how many milliseconds it took to come out.
  private static final long[] TIMES = new long[ROWS];
  private static final long[] DELAYS = new long[ROWS];

  private static final Semaphore ARRIVED = new Semaphore(0);

  private final Setup setup;
  private final Map<Connector, List<Double>> checkpointSeconds = new EnumMap<>(Connector.class);
  private final Map<Connector, List<Double>> delaySeconds = new EnumMap<>(Connector.class);

  DelayBenchmark(Setup setup) {
    this.setup = setup;
  }

  List<ObjectNode> run() throws Exception {
    List<Connector> order = new ArrayList<>(List.of(Connector.values()));
    for (int round = -ROUNDS.warmUp();
        round < ROUNDS.counted();
        round++, Collections.reverse(order)) {
      if (round == 0) {
        checkpointSeconds.clear();
        delaySeconds.clear();
      }
      for (Connector connector : order) {
        measure(connector);
      }
    }
    return List.of(
        compare("checkpoint duration", checkpointSeconds),
        compare("event to readable", delaySeconds));
  }

  private void measure(Connector connector) throws Exception {
    try (Scratch scratch = Scratch.create()) {
      Target table = setup.tables().create(Events.SHAPE, scratch.path());
      Arrays.fill(DELAYS, -1);
      JobID reader = follow(connector, table);
      JobID writer = write(connector, table);
      boolean hasEnough = ARRIVED.tryAcquire(ROWS, 1, TimeUnit.MINUTES);
      setup.cluster().cancelJob(reader).get();
      setup.cluster().requestJobResult(reader).get();
      if (!hasEnough
          || ARRIVED.drainPermits() > 0
          || Arrays.stream(DELAYS).anyMatch(delay -> delay < 0)) {
        throw new IllegalStateException(connector + " did not read each row that it wrote once");
      }
      noteWholeIntervals(connector, writer);
    }
  }

  /** The first checkpoint comes at a random time, and the last with the end of the input. */
  private void noteWholeIntervals(Connector connector, JobID writer) throws Exception {
    List<AbstractCheckpointStats> newestFirst =
        requireNonNull(setup.cluster().getExecutionGraph(writer).get().getCheckpointStatsSnapshot())
            .getHistory()
            .getCheckpoints()
            .stream()
            .filter(
                checkpoint ->
                    checkpoint.getStatus().isCompleted()
                        && checkpoint.getTriggerTimestamp() < TIMES[ROWS - 1])
            .toList();
    newestFirst
        .subList(0, newestFirst.size() - 1)
        .forEach(
            checkpoint -> note(checkpointSeconds, connector, checkpoint.getEndToEndDuration()));
    long from = newestFirst.get(newestFirst.size() - 1).getTriggerTimestamp();
    long to = newestFirst.get(0).getTriggerTimestamp();
    for (int id = 0; id < ROWS; id++) {
      if (TIMES[id] >= from && TIMES[id] < to) {
        note(delaySeconds, connector, DELAYS[id]);
      }
    }
  }

  private JobID follow(Connector connector, Target table) throws Exception {
    StreamExecutionEnvironment env = setup.environment();
    connector
        .read(env, table, Events.ROW_TYPE, true)
        .filter(
            row -> {
              int id = (int) row.getLong(0);
              TIMES[id] = row.getTimestamp(1, 6).getMillisecond();
              DELAYS[id] = System.currentTimeMillis() - TIMES[id];
              ARRIVED.release();
              return false;
            })
        .sinkTo(new DiscardingSink<>());
    return setup.cluster().submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
  }

  private JobID write(Connector connector, Target table) throws Exception {
    StreamExecutionEnvironment env = setup.environment();
    DataGeneratorSource<RowData> events =
        new DataGeneratorSource<>(
            id -> {
              GenericRowData row = EVENTS.next(id);
              row.setField(1, TimestampData.fromEpochMillis(System.currentTimeMillis()));
              return row;
            },
            ROWS,
            RateLimiterStrategy.perSecond(ROWS_PER_SECOND),
            InternalTypeInfo.of(Events.ROW_TYPE));
    connector.write(env.fromSource(events, WatermarkStrategy.noWatermarks(), "events"), table);
    return setup.execute(env).getJobID();
  }

  private static void note(Map<Connector, List<Double>> seconds, Connector connector, long millis) {
    seconds.computeIfAbsent(connector, unused -> new ArrayList<>()).add(millis / 1e3);
  }

  private static ObjectNode compare(String name, Map<Connector, List<Double>> seconds) {
    Spread firn = Spread.of(requireNonNull(seconds.get(Connector.FIRN)));
    Spread iceberg = Spread.of(requireNonNull(seconds.get(Connector.ICEBERG)));
    System.out.printf("%s: FIRN %s s, ICEBERG %s s%n", name, firn, iceberg);
    return Json.object()
        .put("benchmark", name)
        .put("ratio", Contest.ratio(iceberg.median(), firn.median()));
  }
}
