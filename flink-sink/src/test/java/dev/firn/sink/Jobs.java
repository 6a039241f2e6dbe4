package dev.firn.sink;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Runs records through a sink exactly as they are, without Flink's serializers in between. */
final class Jobs {
  private static final Map<UUID, List<?>> RECORDS = new ConcurrentHashMap<>();

  private Jobs() {}

  @SuppressWarnings("unchecked")
  static <T> void write(Sink<T> sink, List<? extends T> records) throws Exception {
    UUID key = UUID.randomUUID();
    RECORDS.put(key, records);
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment().setParallelism(1);
    env.getConfig().enableObjectReuse();
    env.fromSequence(0, records.size() - 1)
        .map(
            index -> (T) RECORDS.get(key).get(index.intValue()),
            (TypeInformation<T>) Types.GENERIC(Object.class))
        .sinkTo(sink);
    env.execute();
  }
}
