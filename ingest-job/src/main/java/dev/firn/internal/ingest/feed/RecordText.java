package dev.firn.internal.ingest.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/** Collects the text of one record of a file, or only its start if the heap cannot take it all. */
final class RecordText {
  /** A record is copied several times on its way into a file. */
  static final int MAX_BYTES = (int) Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 32);

  static final int HEAD_BYTES = 1 << 10;

  private final int maxBytes;
  private final ByteArrayOutputStream text = new ByteArrayOutputStream();
  private long length;

  RecordText(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  void add(byte[] bytes, int offset, int count) {
    text.write(bytes, offset, (int) Math.max(0, Math.min(count, maxBytes - length)));
    length += count;
  }

  void add(Line line) {
    if (length > 0) {
      add(new byte[] {'\n'}, 0, 1);
    }
    add(line.text(), 0, line.text().length);
    length += line.length() - line.text().length;
  }

  /** A text that is cut ends in dots, so that it can never pass for a record. */
  Message toMessage(Log log, long offset) {
    if (length == text.size()) {
      return Message.line(log, offset, text.toByteArray());
    }
    ByteArrayOutputStream head = new ByteArrayOutputStream();
    head.writeBytes(Arrays.copyOf(text.toByteArray(), Math.min(text.size(), HEAD_BYTES)));
    head.writeBytes("...".getBytes(UTF_8));
    return Message.cut(log, offset, head.toByteArray(), length);
  }
}
