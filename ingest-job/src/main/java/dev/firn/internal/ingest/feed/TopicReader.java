package dev.firn.internal.ingest.feed;

import static java.util.Objects.requireNonNullElse;

import dev.firn.internal.ingest.message.Event;
import dev.firn.internal.ingest.message.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;

/**
 * The reader of Flink's Kafka connector, with marks before its records and nothing in its state.
 */
final class TopicReader implements SourceReader<Event, Assignment> {
  private final SourceReader<Event, KafkaPartitionSplit> kafka;
  private final List<Event.Mark> marks = new ArrayList<>();

  TopicReader(Topics topics, SourceReaderContext context) throws Exception {
    Properties properties = topics.clientProperties();
    properties.putIfAbsent(
        "client.id.prefix",
        properties.getProperty("client.id", "firn-ingest-" + UUID.randomUUID()));
    kafka =
        KafkaSource.<Event>builder()
            .setProperties(properties)
            // Only an enumerator would use the topics and the offsets. The builder takes from the
            // latter what to do when records are gone, which is to fail.
            .setTopicPattern(Pattern.compile(".*"))
            .setStartingOffsets(
                OffsetsInitializer.offsets(
                    Map.of(new TopicPartition("any", 0), 0L), OffsetResetStrategy.NONE))
            .setDeserializer(new Messages())
            .build()
            .createReader(context);
  }

  @Override
  public void start() {
    kafka.start();
  }

  @Override
  public void addSplits(List<Assignment> logs) {
    logs.forEach(next -> marks.add(new Event.Mark(next.log(), next.start())));
    kafka.addSplits(
        logs.stream()
            .map(
                next ->
                    new KafkaPartitionSplit(
                        Topics.partition(next.log()),
                        next.start().offset(),
                        requireNonNullElse(next.end(), KafkaPartitionSplit.NO_STOPPING_OFFSET)))
            .toList());
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Event> output) throws Exception {
    if (!marks.isEmpty()) {
      marks.forEach(output::collect);
      marks.clear();
    }
    return kafka.pollNext(output);
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return kafka.isAvailable();
  }

  @Override
  public void notifyNoMoreSplits() {
    kafka.notifyNoMoreSplits();
  }

  /** With a group id, the connector shows these offsets to tools that watch the lag. */
  @Override
  public List<Assignment> snapshotState(long checkpointId) {
    kafka.snapshotState(checkpointId);
    return List.of();
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    kafka.notifyCheckpointComplete(checkpointId);
  }

  @Override
  public void close() throws Exception {
    kafka.close();
  }

  private static final class Messages implements KafkaRecordDeserializationSchema<Event> {
    private static final long serialVersionUID = 1L;

    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Event> out) {
      out.collect(Message.of(record));
    }

    @Override
    public TypeInformation<Event> getProducedType() {
      return TypeInformation.of(Event.class);
    }
  }
}
