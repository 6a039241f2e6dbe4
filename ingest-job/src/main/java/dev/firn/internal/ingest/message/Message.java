package dev.firn.internal.ingest.message;

import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A record as it was read.
 *
 * @param timestampMillis negative if there is none
 */
@SuppressWarnings("ArrayRecordComponent") // The bytes are the reader's, and are never compared.
public record Message(
    Log log,
    long offset,
    long timestampMillis,
    byte @Nullable [] key,
    byte @Nullable [] value,
    Iterable<Header> headers)
    implements Event {
  public static Message of(ConsumerRecord<byte[], byte[]> record) {
    return new Message(
        new Log(record.topic(), record.partition()),
        record.offset(),
        record.timestamp(),
        record.key(),
        record.value(),
        record.headers());
  }

  public static Message line(Log file, long number, byte[] text) {
    return new Message(file, number, -1, null, text, List.of());
  }

  /** About the heap that it holds. */
  public long heapBytes() {
    long bytes = 256L + (key == null ? 0 : key.length) + (value == null ? 0 : value.length);
    for (Header header : headers) {
      bytes += 128L + (header.value() == null ? 0 : header.value().length);
    }
    return bytes;
  }
}
