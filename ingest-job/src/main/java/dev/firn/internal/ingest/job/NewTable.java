package dev.firn.internal.ingest.job;

import dev.firn.FirnException;
import dev.firn.internal.flink.Declaration;
import dev.firn.internal.flink.KnownProperties;
import dev.firn.internal.ingest.decode.Decoding;
import dev.firn.internal.ingest.decode.Proposal;
import dev.firn.internal.ingest.feed.Feed;
import dev.firn.internal.ingest.feed.Sample;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.metadata.TableProperties;
import dev.firn.internal.schema.Schema;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Creates the table from an Avro schema, or from the first records. */
record NewTable(IngestFlags flags, Feed feed, Decoding decoding, Consumer<String> progress) {
  private static final Duration PAUSE = Duration.ofSeconds(1);

  Table create(TableAddress address) throws IOException {
    KnownProperties.check(new TableProperties(flags.tableProperties));
    StructType columns = columns();
    decoding.check(columns, false);
    if (flags.eventTime != null) {
      Schema.of(columns).resolve(flags.eventTime);
    }
    Table table =
        new Declaration(columns, flags.partitioning, flags.tableProperties).create(address);
    progress.accept("Created " + address + " with the columns");
    table.metadata().schema().columns().stream()
        .filter(column -> !(column.type() instanceof StructType))
        .forEach(column -> progress.accept("  " + column.name() + " " + column.type()));
    decoding
        .hints()
        .check(columns)
        .forEach(
            name ->
                progress.accept("No record so far has a value for the --column '" + name + "'"));
    return table;
  }

  private StructType columns() throws IOException {
    StructType none = StructType.of();
    if (decoding.format().statedShape().isPresent()) {
      return Proposal.of(decoding, none, List.of(), List.of()).numbered(none, 0);
    }
    for (boolean first = true; ; first = false) {
      Sample sample = new Sample(decoding::isTombstone);
      feed.sample(sample);
      List<Message> messages = sample.messages();
      Proposal proposal = Proposal.of(decoding, none, List.of(), messages);
      if (!messages.isEmpty() && proposal.reasons().size() == messages.size()) {
        throw new FirnException(
            "Cannot create the table, since none of the "
                + messages.size()
                + " records in the sample can be stored. The first is "
                + messages.get(0).log().at(messages.get(0).offset())
                + ": "
                + proposal.reasons().get(messages.get(0)));
      }
      if (proposal.columns().fields().size() > decoding.metadata().size()) {
        checkTimes(proposal, messages);
        return proposal.numbered(none, 0);
      }
      if (feed.isBounded()) {
        throw new FirnException(
            "Cannot create the table, since there is no record with a value from which to take its columns");
      }
      if (first) {
        progress.accept("Waiting for records from which to create the table");
      }
      pause();
    }
  }

  /** The records that lack the event time may be all that fit, and say nothing of the cause. */
  private void checkTimes(Proposal proposal, List<Message> messages) {
    Set<String> names =
        proposal.columns().columns().stream()
            .map(column -> column.name().toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet());
    for (String time : decoding.hints().times()) {
      for (Message message : names.contains(time) ? List.<Message>of() : messages) {
        String reason = proposal.reasons().getOrDefault(message, "");
        if (reason.toLowerCase(Locale.ROOT).startsWith("column '" + time + "'")) {
          throw new FirnException(
              "Cannot create the table, since no event time in the sample can be stored. The first is in "
                  + message.log().at(message.offset())
                  + ": "
                  + reason);
        }
      }
    }
  }

  private static void pause() throws InterruptedIOException {
    try {
      TimeUnit.MILLISECONDS.sleep(PAUSE.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for records");
    }
  }
}
