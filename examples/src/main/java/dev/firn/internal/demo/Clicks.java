package dev.firn.internal.demo;

import dev.firn.FirnException;
import dev.firn.internal.table.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Produces six hours of page views at speed: all out of order, and some of them hours late. */
final class Clicks implements AutoCloseable {
  static final int TOTAL = 300_000;

  private static final Instant START = Instant.parse("2026-03-01T06:00:00Z");
  private static final long SPAN_MILLIS = Duration.ofHours(6).toMillis();
  private static final int JITTER_MILLIS = 90_000;
  private static final List<String> PAGES =
      List.of("/", "/docs", "/pricing", "/blog", "/signup", "/download");

  private final Random random = new Random(1);
  private final KafkaProducer<String, String> producer;
  private final String topic;
  private final AtomicInteger acknowledged = new AtomicInteger();
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private int nextId;
  private int late;

  Clicks(EmbeddedKafka kafka, String topic) {
    this.producer = kafka.producer();
    this.topic = topic;
  }

  /** Sends up to {@code count} more events, and waits until Kafka has them. */
  void send(int count) {
    for (int end = Math.min(TOTAL, nextId + count); nextId < end; nextId++) {
      Future<?> unused =
          producer.send(
              new ProducerRecord<>(topic, String.valueOf(nextId), next()),
              (metadata, error) -> {
                if (error == null) {
                  acknowledged.incrementAndGet();
                } else {
                  failure.set(error);
                }
              });
    }
    producer.flush();
    Exception error = failure.get();
    if (error != null) {
      throw new FirnException("Kafka refused an event: " + error.getMessage(), error);
    }
  }

  int produced() {
    return acknowledged.get();
  }

  /** How many events were over an hour behind the others. */
  int late() {
    return late;
  }

  @Override
  public void close() {
    producer.close();
  }

  private String next() {
    long now = SPAN_MILLIS * nextId / TOTAL;
    long time =
        random.nextInt(50) == 0
            ? random.nextLong(now + 1)
            : Math.max(0, now - random.nextInt(JITTER_MILLIS));
    late += now - time > Duration.ofHours(1).toMillis() ? 1 : 0;
    return Json.object()
        .put("id", nextId)
        .put("event_time", START.plusMillis(time).toString())
        .put("user_id", random.nextInt(10_000))
        .put("url", PAGES.get(random.nextInt(PAGES.size())))
        .toString();
  }
}
