package dev.firn.internal.ingest.feed;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.text.Secrets;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Some topics of a Kafka cluster, and what the cluster says about them.
 *
 * @param pattern that the names of any further topics match
 * @param properties for Kafka's clients
 */
public record Topics(List<String> names, @Nullable Pattern pattern, Map<String, String> properties)
    implements Serializable {
  /** The offsets that a log has, from the first up to the one that comes next. */
  record Extent(String topicId, long first, long end) {}

  /** Under those of the user. */
  private static final Map<String, String> DEFAULTS =
      Map.of(
          "isolation.level",
          "read_committed",
          "allow.auto.create.topics",
          "false",
          "enable.metrics.push",
          "false",
          "default.api.timeout.ms",
          "30000");

  public static Topics of(
      List<String> names, @Nullable Pattern pattern, Map<String, String> given) {
    if (!given.containsKey("bootstrap.servers")) {
      throw new FirnException("Set --bootstrap-servers");
    }
    Map<String, String> properties = new HashMap<>(DEFAULTS);
    if (given.containsKey("request.timeout.ms")) {
      // Kafka refuses a limit for a whole call that is below the one for a request.
      properties.remove("default.api.timeout.ms");
    }
    properties.putAll(given);
    // Files that are shared with other clients often set these, and any other value loses records.
    properties.keySet().removeAll(Set.of("key.deserializer", "value.deserializer"));
    properties.putAll(Map.of("auto.offset.reset", "none", "enable.auto.commit", "false"));
    return new Topics(names.stream().distinct().toList(), pattern, properties);
  }

  Properties clientProperties() {
    Properties all = new Properties();
    all.putAll(properties);
    return all;
  }

  /** Of every partition. */
  Map<Log, Extent> extents() throws IOException {
    return ask(
        admin -> {
          Set<String> all = new TreeSet<>(names);
          if (pattern != null) {
            admin.listTopics().names().get().stream()
                .filter(pattern.asMatchPredicate())
                .forEach(all::add);
          }
          Map<TopicPartition, String> ids = new HashMap<>();
          for (Map.Entry<String, KafkaFuture<TopicDescription>> topic :
              admin.describeTopics(all).topicNameValues().entrySet()) {
            describe(topic.getKey(), topic.getValue())
                .ifPresent(
                    found ->
                        found
                            .partitions()
                            .forEach(
                                partition ->
                                    ids.put(
                                        new TopicPartition(found.name(), partition.partition()),
                                        String.valueOf(found.topicId()))));
          }
          Map<TopicPartition, Long> first = offsets(admin, ids.keySet(), OffsetSpec.earliest());
          Map<TopicPartition, Long> end = offsets(admin, ids.keySet(), OffsetSpec.latest());
          Map<Log, Extent> extents = new TreeMap<>();
          ids.forEach(
              (partition, id) ->
                  extents.put(
                      log(partition),
                      new Extent(
                          id,
                          requireNonNull(first.get(partition)),
                          requireNonNull(end.get(partition)))));
          return extents;
        });
  }

  /** The first offset from a time on, or a negative number where there is none. */
  Map<Log, Long> offsetsAt(Set<Log> logs, Instant time) throws IOException {
    return ask(
            admin ->
                offsets(
                    admin,
                    logs.stream().map(Topics::partition).toList(),
                    OffsetSpec.forTimestamp(time.toEpochMilli())))
        .entrySet()
        .stream()
        .collect(Collectors.toMap(at -> log(at.getKey()), Map.Entry::getValue));
  }

  static TopicPartition partition(Log log) {
    return new TopicPartition(log.topic(), log.partition());
  }

  /** The messages of a client's causes say more than its own, and can quote a setting. */
  FirnException failure(Throwable thrown) {
    String reasons =
        Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
            .limit(5)
            .filter(cause -> !(cause instanceof ExecutionException))
            .map(Throwable::getMessage)
            .filter(Objects::nonNull)
            .distinct()
            .collect(Collectors.joining(": "));
    return new FirnException(
        "Cannot read from Kafka at "
            + properties.get("bootstrap.servers")
            + ": "
            + // Kafka's parser of a login quotes the word at which it gives up.
            (reasons.matches("(?is).*(jaas|control flag).*")
                ? "'sasl.jaas.config' is missing or malformed"
                : Secrets.of(properties).hide(reasons)));
  }

  /** Without the properties, which hold secrets. */
  @Override
  public String toString() {
    return Stream.concat(names.stream(), Stream.ofNullable(pattern).map(Pattern::pattern))
        .collect(Collectors.joining(", "));
  }

  private interface Question<T> {
    T to(Admin admin) throws ExecutionException, InterruptedException;
  }

  private <T> T ask(Question<T> question) throws IOException {
    try {
      Admin admin = Admin.create(clientProperties());
      try {
        return question.to(admin);
      } finally {
        admin.close(Duration.ZERO);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for Kafka");
    } catch (ExecutionException | KafkaException | IllegalArgumentException e) {
      throw failure(e);
    }
  }

  private Optional<TopicDescription> describe(String name, KafkaFuture<TopicDescription> answer)
      throws ExecutionException, InterruptedException {
    try {
      return Optional.of(answer.get());
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof UnknownTopicOrPartitionException)) {
        throw e;
      }
      if (names.contains(name)) {
        throw new FirnException(
            "There is no topic '" + name + "' in Kafka at " + properties.get("bootstrap.servers"));
      }
      return Optional.empty();
    }
  }

  private static Map<TopicPartition, Long> offsets(
      Admin admin, Collection<TopicPartition> partitions, OffsetSpec which)
      throws ExecutionException, InterruptedException {
    return admin
        .listOffsets(
            partitions.stream().collect(Collectors.toMap(partition -> partition, unused -> which)))
        .all()
        .get()
        .entrySet()
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, found -> found.getValue().offset()));
  }

  private static Log log(TopicPartition partition) {
    return new Log(partition.topic(), partition.partition());
  }
}
