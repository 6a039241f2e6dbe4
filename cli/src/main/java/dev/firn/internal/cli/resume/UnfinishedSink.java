package dev.firn.internal.cli.resume;

import dev.firn.internal.data.write.UncommittedFiles;
import dev.firn.internal.sink.TableSink;
import dev.firn.internal.sink.commit.JobIdentity;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.progress.SinkId;
import dev.firn.internal.table.progress.SinkProgress;
import dev.firn.internal.table.progress.SinkRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.runtime.operators.sink.SinkWriterOperatorFactory;

/**
 * A sink of a script that is still registered in its table. Its label has the fingerprints of the
 * script's path and of its query, so that it is known after either has changed.
 */
record UnfinishedSink(Table table, SinkId id) {
  static String label(String pathFingerprint, String queryFingerprint) {
    return "sql-" + pathFingerprint + "-" + queryFingerprint;
  }

  /** The tables that a job appends or upserts to. */
  static List<TableAddress> tablesOf(StreamGraph graph) {
    List<TableAddress> tables = new ArrayList<>();
    for (StreamNode node : graph.getStreamNodes()) {
      if (node.getOperatorFactory() instanceof SinkWriterOperatorFactory<?, ?> writer
          && writer.getSink() instanceof TableSink<?> sink
          && !tables.contains(sink.address())) {
        tables.add(sink.address());
      }
    }
    return tables;
  }

  /** The sinks whose label has a fingerprint in common with one of these. */
  static List<UnfinishedSink> find(List<TableAddress> tables, Collection<String> labels)
      throws IOException {
    List<String> wanted = labels.stream().flatMap(label -> fingerprints(label).stream()).toList();
    List<UnfinishedSink> sinks = new ArrayList<>();
    for (TableAddress address : tables) {
      Optional<Table> found = address.find();
      found.ifPresent(
          table ->
              SinkRegistry.list(table.metadata()).stream()
                  .filter(
                      sink ->
                          !Collections.disjoint(wanted, fingerprints(JobIdentity.labelOf(sink))))
                  .forEach(sink -> sinks.add(new UnfinishedSink(table, sink.sink()))));
    }
    return sinks;
  }

  boolean hasCommitted() {
    return SinkProgress.read(table.metadata(), id).isPresent();
  }

  void retire() throws IOException {
    UncommittedFiles.retire(table, id.name());
  }

  @Override
  public String toString() {
    return "sink " + id.name() + " of " + table;
  }

  private static List<String> fingerprints(String label) {
    return label.startsWith("sql-") ? List.of(label.substring(4).split("-", -1)) : List.of();
  }
}
