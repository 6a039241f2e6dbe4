package dev.firn.internal.ingest.feed;

import dev.firn.internal.ingest.message.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Messages that are held to find the columns of a new table. */
public final class Sample {
  static final int MAX_MESSAGES = 100_000;
  private static final long MAX_BYTES = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 8);

  private final Predicate<Message> isTombstone;
  private final List<Message> messages = new ArrayList<>();
  private long bytes;

  public Sample(Predicate<Message> isTombstone) {
    this.isTombstone = isTombstone;
  }

  public List<Message> messages() {
    return List.copyOf(messages);
  }

  void offer(Message message) {
    if (!isTombstone.test(message)) {
      messages.add(message);
      // One huge record, which is likely a bad one, must not be the whole sample.
      bytes += Math.min(message.heapBytes(), MAX_BYTES / 4);
    }
  }

  boolean isFull() {
    return messages.size() >= MAX_MESSAGES || bytes >= MAX_BYTES;
  }
}
