package dev.firn.internal.ingest.feed;

import dev.firn.internal.ingest.message.Event;
import dev.firn.internal.ingest.message.Message;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/** Emits lines in runs, each between two marks, since a barrier can come only between calls. */
final class LineReader implements SourceReader<Event, Assignment> {
  private static final int RUN_LINES = 256;

  private final FileFeed feed;
  private final CompletableFuture<Void> assigned = new CompletableFuture<>();
  private @Nullable Assignment assignment;
  private @Nullable Lines lines;

  LineReader(FileFeed feed) {
    this.feed = feed;
  }

  @Override
  public void start() {}

  @Override
  public void addSplits(List<Assignment> files) {
    assignment = files.get(0);
  }

  @Override
  public void notifyNoMoreSplits() {
    assigned.complete(null);
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return assigned;
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Event> output) throws IOException {
    if (assignment == null) {
      return assigned.isDone() ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
    }
    if (lines == null) {
      lines = feed.openAt(assignment.start());
      output.collect(new Event.Mark(assignment.log(), lines.position()));
    }
    int count = 0;
    for (Message line; count < RUN_LINES && (line = lines.next()) != null; count++) {
      output.collect(line);
    }
    output.collect(new Event.Mark(assignment.log(), lines.position()));
    return count == RUN_LINES ? InputStatus.MORE_AVAILABLE : InputStatus.END_OF_INPUT;
  }

  @Override
  public List<Assignment> snapshotState(long checkpointId) {
    return List.of();
  }

  @Override
  public void close() throws IOException {
    if (lines != null) {
      lines.close();
    }
  }
}
