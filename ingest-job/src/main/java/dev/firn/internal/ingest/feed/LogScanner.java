package dev.firn.internal.ingest.feed;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.ingest.message.Log;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A short-lived consumer, which looks at small ranges of logs. */
final class LogScanner {
  private static final Duration POLL = Duration.ofMillis(200);
  private static final int MAX_EMPTY_POLLS = 300;

  /** The offsets from one up to another, which is no greater than the stable end of the log. */
  record Range(long from, long to) {}

  private final KafkaConsumer<byte[], byte[]> consumer;

  private LogScanner(KafkaConsumer<byte[], byte[]> consumer) {
    this.consumer = consumer;
  }

  /** For a few records of each of many partitions. */
  static <T> T use(Topics topics, Function<LogScanner, T> work) {
    return use(topics, 128 << 10, work);
  }

  static <T> T use(Topics topics, int bytesPerFetch, Function<LogScanner, T> work) {
    Properties properties = topics.consumerProperties();
    // The consumer fetches ahead, and the next range would wait for that.
    properties.put("fetch.max.wait.ms", "10");
    properties.put("max.partition.fetch.bytes", String.valueOf(bytesPerFetch));
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      return work.apply(new LogScanner(consumer));
    } catch (KafkaException e) {
      throw topics.failure(e);
    }
  }

  void scan(Map<Log, Range> ranges, BiConsumer<Log, ConsumerRecord<byte[], byte[]>> visitor) {
    scan(ranges, visitor, () -> false);
  }

  /** Visits the records in the ranges, those of each log in order, until there are enough. */
  void scan(
      Map<Log, Range> ranges,
      BiConsumer<Log, ConsumerRecord<byte[], byte[]>> visitor,
      BooleanSupplier isEnough) {
    Map<TopicPartition, Range> open = new HashMap<>();
    ranges.forEach((log, range) -> open.put(Topics.partition(log), range));
    open.values().removeIf(range -> range.from >= range.to);
    consumer.assign(open.keySet());
    consumer.resume(open.keySet());
    open.forEach((partition, range) -> consumer.seek(partition, range.from));
    for (int empty = 0; !open.isEmpty() && !isEnough.getAsBoolean(); ) {
      ConsumerRecords<byte[], byte[]> polled = poll();
      empty = polled.isEmpty() && polled.nextOffsets().isEmpty() ? empty + 1 : 0;
      if (empty > MAX_EMPTY_POLLS) {
        throw new TimeoutException("No records come from " + open.keySet());
      }
      for (TopicPartition partition : List.copyOf(open.keySet())) {
        Range range = requireNonNull(open.get(partition));
        Log log = Topics.log(partition);
        for (ConsumerRecord<byte[], byte[]> record : polled.records(partition)) {
          if (record.offset() >= range.from && record.offset() < range.to) {
            visitor.accept(log, record);
          }
        }
        if (consumer.position(partition) >= range.to) {
          consumer.pause(List.of(partition));
          open.remove(partition);
        }
      }
    }
  }

  /** Where a leader epoch ends in the log, if that is before this offset (KIP-320). */
  Optional<Long> endOfEpoch(Log log, int epoch, long before) {
    TopicPartition partition = Topics.partition(log);
    consumer.assign(List.of(partition));
    // The consumer validates a position only if it knows the leader, which this makes it find.
    consumer.beginningOffsets(List.of(partition));
    consumer.seek(partition, new OffsetAndMetadata(before, Optional.of(epoch), ""));
    try {
      consumer.position(partition);
      return Optional.empty();
    } catch (LogTruncationException e) {
      return Optional.ofNullable(e.divergentOffsets().get(partition))
          .map(OffsetAndMetadata::offset);
    } finally {
      consumer.assign(List.of());
    }
  }

  /** The first offset with a later timestamp. It may be that of a marker or an aborted record. */
  Optional<Long> firstOffsetAfter(Log log, long timestamp) {
    TopicPartition partition = Topics.partition(log);
    return Optional.ofNullable(
            consumer.offsetsForTimes(Map.of(partition, Math.max(0, timestamp + 1))).get(partition))
        .map(OffsetAndTimestamp::offset);
  }

  /** Retention may have overtaken a range since it was chosen. */
  private ConsumerRecords<byte[], byte[]> poll() {
    try {
      return consumer.poll(POLL);
    } catch (OffsetOutOfRangeException e) {
      consumer.seekToBeginning(e.partitions());
      return ConsumerRecords.empty();
    }
  }
}
