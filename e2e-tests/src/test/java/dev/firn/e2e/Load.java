package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.e2e.Orders.Order;
import dev.firn.internal.demo.EmbeddedKafka;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.junit.jupiter.api.Assertions;

/**
 * Fills the topics {@code events} and {@code orders} at a steady rate, and knows what the tables
 * must then hold.
 */
final class Load implements AutoCloseable {
  static final int PARTITIONS = 4;
  private static final int EVENTS_PER_TICK = 50;
  private static final int CHANGES_PER_TICK = 10;

  enum Kind {
    GOOD,
    BAD,
    TOMBSTONE
  }

  /** All of an event follows from its number, so none has to be remembered. */
  record Event(long id) {
    static Event at(int partition, long offset) {
      return new Event(offset * PARTITIONS + partition);
    }

    int partition() {
      return (int) (id % PARTITIONS);
    }

    Kind kind() {
      return id % 97 == 96 ? Kind.BAD : id % 101 == 100 ? Kind.TOMBSTONE : Kind.GOOD;
    }

    /** An hour passes in 36 s, so that partitions are completed and get their final compaction. */
    Instant time() {
      return Instant.parse("2026-01-01T00:00:00Z").plusMillis(id * 200);
    }

    String url() {
      return "/page/" + id % 1_000;
    }

    /** A new column appears every minute. */
    String extraColumn() {
      return "extra_" + id / 30_000;
    }

    String value() {
      String json =
          "{\"id\": %d, \"ts\": \"%s\", \"url\": \"%s\", \"%s\": \"%d\"}"
              .formatted(id, time(), url(), extraColumn(), id);
      return switch (kind()) {
        case GOOD -> json;
        case BAD -> json.substring(0, json.length() / 2);
        case TOMBSTONE -> null;
      };
    }
  }

  private final KafkaProducer<String, String> producer;
  private final Orders orders;
  private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> ticks;
  private long events;
  private long changes;

  Load(EmbeddedKafka kafka, long seed) throws Exception {
    kafka.createTopic("events", PARTITIONS);
    kafka.createTopic("orders", PARTITIONS);
    producer = kafka.producer();
    orders = new Orders("orders", new Random(seed));
    ticks =
        clock.scheduleAtFixedRate(
            () -> Assertions.assertDoesNotThrow(this::tick), 0, 100, TimeUnit.MILLISECONDS);
  }

  /** How many events Kafka has acknowledged. */
  synchronized long events() {
    return events;
  }

  synchronized long changes() {
    return changes;
  }

  synchronized List<Order> orders() {
    return orders.all();
  }

  /** Fails if sending has. */
  void stop() throws Exception {
    if (ticks.isDone()) {
      ticks.get();
    }
    clock.shutdown();
    assertThat(clock.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
  }

  private synchronized void tick() throws Exception {
    List<Future<RecordMetadata>> sent = new ArrayList<>();
    for (int i = 0; i < EVENTS_PER_TICK; i++) {
      Event event = new Event(events++);
      sent.add(
          producer.send(new ProducerRecord<>("events", event.partition(), null, event.value())));
    }
    for (int i = 0; i < CHANGES_PER_TICK; i++) {
      // Keys grow with the changes, so that a lost change is often its key's last, and shows.
      sent.add(producer.send(orders.change(++changes)));
    }
    for (Future<RecordMetadata> record : sent) {
      record.get();
    }
  }

  @Override
  public void close() {
    clock.shutdownNow();
    producer.close(Duration.ZERO);
  }
}
