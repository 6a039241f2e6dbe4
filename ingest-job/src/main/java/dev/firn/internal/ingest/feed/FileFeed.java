package dev.firn.internal.ingest.feed;

import dev.firn.FirnException;
import dev.firn.internal.ingest.ledger.Resumption;
import dev.firn.internal.ingest.ledger.Tables;
import dev.firn.internal.ingest.message.Event;
import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.storage.AnyStorage;
import dev.firn.internal.storage.Locations;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A file of JSON Lines, which one subtask reads.
 *
 * @param storageOptions reach it, if it is in S3
 */
public record FileFeed(String location, Map<String, String> storageOptions) implements Feed {
  @Override
  public boolean isBounded() {
    return true;
  }

  public void check() throws IOException {
    boolean isReadable =
        Locations.isLocal(location)
            ? Files.isRegularFile(Locations.toPath(location))
            : AnyStorage.with(storageOptions).stat(location).isPresent();
    if (!isReadable) {
      throw new FirnException(location + " does not exist, or is not a regular file");
    }
  }

  @Override
  public void sample(Sample sample) throws IOException {
    try (Lines lines = open()) {
      for (Message line = lines.next(); line != null && !sample.isFull(); line = lines.next()) {
        sample.offer(line);
      }
    }
  }

  /** The reader checks the lines that it passes over. */
  @Override
  public Resumption from(Map<Log, Position> recorded) {
    return new Resumption(Map.of(), Map.of());
  }

  @Override
  public DataStream<Event> read(StreamExecutionEnvironment env, Tables tables) {
    return env.fromSource(
            new FileSource(this, tables),
            WatermarkStrategy.noWatermarks(),
            "File",
            TypeInformation.of(Event.class))
        .setParallelism(1);
  }

  private Log log() {
    return new Log(location, 0);
  }

  private Lines open() throws IOException {
    return new Lines(AnyStorage.with(storageOptions), log());
  }

  /** Passes over the lines that the table has, which must still be the same. */
  Lines openAt(Position start) throws IOException {
    Lines lines = open();
    long passed = 1;
    while (passed < start.offset() && lines.next() != null) {
      passed++;
    }
    if (passed < start.offset()
        || !(start.identity().isEmpty() || lines.position().equals(start))) {
      lines.close();
      throw new Refusal(
          "The table has the first "
              + (start.offset() - 1)
              + " lines of "
              + location
              + ", and they have changed since. Under another name it would be a new file, of which every line is loaded");
    }
    return lines;
  }

  private record FileSource(FileFeed feed, Tables tables) implements StatelessSource {
    @Override
    public Boundedness getBoundedness() {
      return Boundedness.BOUNDED;
    }

    @Override
    public SplitEnumerator<Assignment, Boolean> createEnumerator(
        SplitEnumeratorContext<Assignment> context) {
      return new Enumerator(
          context,
          () ->
              new Enumerator.Found(
                  List.of(
                      new Assignment(
                          feed.log(),
                          tables.resume().getOrDefault(feed.log(), new Position(1, "")),
                          null)),
                  Map.of()),
          null);
    }

    @Override
    public SourceReader<Event, Assignment> createReader(SourceReaderContext context) {
      return new LineReader(feed);
    }
  }
}
