package dev.firn.internal.ingest.feed;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.ingest.ledger.Resumption;
import dev.firn.internal.ingest.ledger.Tables;
import dev.firn.internal.ingest.message.Event;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.metadata.TableProperties;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Topics of Kafka.
 *
 * @param start the time of the first records for a job that has no offsets yet; {@link Instant#MIN}
 *     and {@link Instant#MAX} stand for the ends
 * @param isBounded whether to stop at the records that there are at the start
 */
public record KafkaFeed(Topics topics, Instant start, boolean isBounded) implements Feed {
  private static final String DISCOVERY = "partition.discovery.interval.ms";
  private static final Duration POLL = Duration.ofMillis(200);

  /** An open transaction can keep a consumer from the end of a partition for long. */
  private static final int MAX_EMPTY_POLLS = 25;

  /** A share of each partition, from where the job would start, or else its newest. */
  @Override
  public void sample(Sample sample) throws IOException {
    Map<Log, Topics.Extent> extents = topics.extents();
    long share = Math.max(10, Sample.MAX_MESSAGES / Math.max(1, extents.size()));
    Map<Log, Long> starts = firstStarts(extents);
    Map<TopicPartition, Long> ends = new HashMap<>();
    Properties properties = topics.clientProperties();
    properties.put("auto.offset.reset", "earliest");
    properties.remove("group.id");
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(extents.keySet().stream().map(Topics::partition).toList());
      extents.forEach(
          (log, extent) -> {
            long from =
                Math.max(
                    extent.first(),
                    Math.min(requireNonNull(starts.get(log)), extent.end() - share));
            consumer.seek(Topics.partition(log), from);
            ends.put(Topics.partition(log), Math.min(extent.end(), from + share));
          });
      for (int empty = 0; !sample.isFull() && empty < MAX_EMPTY_POLLS; empty++) {
        List<TopicPartition> done =
            ends.entrySet().stream()
                .filter(end -> consumer.position(end.getKey()) >= end.getValue())
                .map(Map.Entry::getKey)
                .toList();
        if (done.size() == ends.size()) {
          break;
        }
        consumer.pause(done);
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
          sample.offer(Message.of(record));
          empty = -1;
        }
      }
    } catch (KafkaException e) {
      throw topics.failure(e);
    }
  }

  @Override
  public Resumption from(Map<Log, Position> recorded) throws IOException {
    Map<Log, Topics.Extent> extents = topics.extents();
    if (recorded.keySet().stream().allMatch(Log::isFile)) {
      Map<Log, Position> starts = new HashMap<>();
      firstStarts(extents)
          .forEach(
              (log, offset) ->
                  starts.put(
                      log, new Position(offset, requireNonNull(extents.get(log)).topicId())));
      return new Resumption(starts, Map.of());
    }
    return resume(extents, recorded);
  }

  @Override
  public DataStream<Event> read(StreamExecutionEnvironment env, Tables tables) {
    Duration discovery =
        Duration.ofMillis(
            new TableProperties(topics.properties())
                .number(DISCOVERY, Duration.ofMinutes(1).toMillis(), 1));
    return env.fromSource(
        new TopicSource(this, tables, isBounded ? null : discovery),
        WatermarkStrategy.noWatermarks(),
        "Kafka",
        TypeInformation.of(Event.class));
  }

  private Map<Log, Long> firstStarts(Map<Log, Topics.Extent> extents) throws IOException {
    Map<Log, Long> atTime =
        start.equals(Instant.MIN) || start.equals(Instant.MAX)
            ? Map.of()
            : topics.offsetsAt(extents.keySet(), start);
    Map<Log, Long> starts = new HashMap<>();
    extents.forEach(
        (log, extent) -> {
          long found = atTime.getOrDefault(log, -1L);
          starts.put(
              log, start.equals(Instant.MIN) ? extent.first() : found >= 0 ? found : extent.end());
        });
    return starts;
  }

  /**
   * A topic that is new to the job is read from its earliest records, and a new partition whole.
   */
  private static Resumption resume(Map<Log, Topics.Extent> extents, Map<Log, Position> recorded) {
    Map<Log, Position> starts = new HashMap<>();
    Map<Log, String> losses = new HashMap<>();
    extents.forEach(
        (log, extent) -> {
          Position earliest = new Position(extent.first(), extent.topicId());
          Position sibling = recorded.get(new Log(log.topic(), 0));
          Position due =
              recorded.getOrDefault(
                  log, sibling == null ? earliest : new Position(0, sibling.identity()));
          Optional<String> loss = loss(log, due, extent);
          loss.ifPresent(reason -> losses.put(log, reason));
          starts.put(log, loss.isPresent() ? earliest : due);
        });
    return new Resumption(starts, losses);
  }

  private static Optional<String> loss(Log log, Position due, Topics.Extent extent) {
    if (!due.identity().equals(extent.topicId())) {
      return Optional.of(log + " belongs to another topic than the one that had this name");
    }
    if (due.offset() < extent.first()) {
      return Optional.of(
          "Kafka has dropped the offsets "
              + due.offset()
              + " to "
              + (extent.first() - 1)
              + " of "
              + log);
    }
    return due.offset() > extent.end()
        ? Optional.of(
            log
                + " has been cut back to offset "
                + extent.end()
                + ", and the table has it up to "
                + due.offset())
        : Optional.empty();
  }

  private record TopicSource(KafkaFeed feed, Tables tables, @Nullable Duration discovery)
      implements StatelessSource {
    @Override
    public Boundedness getBoundedness() {
      return feed.isBounded ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SplitEnumerator<Assignment, Boolean> createEnumerator(
        SplitEnumeratorContext<Assignment> context) {
      return new Enumerator(context, this::look, discovery);
    }

    @Override
    public SourceReader<Event, Assignment> createReader(SourceReaderContext context)
        throws Exception {
      return new TopicReader(feed.topics, context);
    }

    private Enumerator.Found look() throws IOException {
      Map<Log, Position> recorded = tables.resume();
      Map<Log, Topics.Extent> extents = feed.topics.extents();
      Resumption resumption = resume(extents, recorded);
      return new Enumerator.Found(
          extents.entrySet().stream()
              .map(
                  log ->
                      new Assignment(
                          log.getKey(),
                          requireNonNull(resumption.starts().get(log.getKey())),
                          feed.isBounded ? log.getValue().end() : null))
              .toList(),
          resumption.losses());
    }
  }
}
