package dev.firn.internal.source.split;

import org.apache.flink.api.connector.source.SourceEvent;

/** What readers and their enumerator tell each other, apart from splits. */
public final class SourceEvents {
  private SourceEvents() {}

  /** A reader has been restored with splits, of which this is the least progress. */
  public record Restored(Progress progress) implements SourceEvent {}

  /** No row that the reader will emit is at or before this time, unless it is late. */
  public record WatermarkReached(long watermark) implements SourceEvent {}

  /** Another reader emits the changelog, so this one must not hold watermarks back. */
  public record Unneeded() implements SourceEvent {}
}
