package dev.firn.internal.ingest.message;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Comparator;

/** A partition of a topic. A file counts as a topic that is named by its location. */
public record Log(String topic, int partition) implements Comparable<Log> {
  private static final String REPLAY_PREFIX = "replay/";
  private static final Comparator<Log> ORDER =
      Comparator.comparing(Log::topic).thenComparingInt(Log::partition);

  /** A file whose offsets are the numbers of lines. */
  public static Log ofLines(String location) {
    return new Log(location, 0);
  }

  /** A file that is one array, whose offsets are the numbers of its elements. */
  public static Log ofArray(String location) {
    return new Log(location, 1);
  }

  /** The records that a replay has claimed, numbered from zero. */
  public static Log ofReplay(String claimId) {
    return ofLines(REPLAY_PREFIX + claimId);
  }

  public boolean isReplay() {
    return topic.startsWith(REPLAY_PREFIX);
  }

  /** A file's location has a slash, which no topic's name can have. */
  public boolean isFile() {
    return topic.contains("/");
  }

  /** Describes the record at an offset, for an error message. */
  public String at(long offset) {
    return isFile()
        ? (partition == 0 ? "line " : "record ") + offset + " of " + topic
        : this + ", offset " + offset;
  }

  @Override
  public int compareTo(Log other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return isFile() ? topic : "topic " + topic + ", partition " + partition;
  }

  public static void write(DataOutput out, Log log) throws IOException {
    out.writeUTF(log.topic);
    out.writeInt(log.partition);
  }

  public static Log read(DataInput in) throws IOException {
    return new Log(in.readUTF(), in.readInt());
  }
}
