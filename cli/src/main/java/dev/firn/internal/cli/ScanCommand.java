package dev.firn.internal.cli;

import dev.firn.FirnException;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.read.RowQuery;
import dev.firn.internal.data.read.RowReader;
import dev.firn.internal.data.read.Rows;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.FilterParser;
import dev.firn.internal.table.load.MovedTable;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.scan.Scan;
import dev.firn.internal.table.scan.SnapshotChoice;
import dev.firn.internal.table.schema.Projection;
import dev.firn.internal.table.schema.Schema;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "scan",
    description = "Prints a table's rows as JSON Lines, without starting Flink.")
final class ScanCommand extends Subcommand {

  @Mixin TableArgument table = new TableArgument();

  @Option(
      names = "--where",
      paramLabel = "EXPR",
      description = "A filter such as \"ts >= '2026-03-01' AND id IN (1, 2)\".")
  @Nullable String where;

  @Option(
      names = "--snapshot",
      paramLabel = "ID",
      description = "Read this snapshot, with the schema of its time.")
  @Nullable Long snapshotId;

  @Option(names = "--moved", description = "Read a copied or moved table where it lies now.")
  boolean moved;

  @Override
  void run(PrintWriter out, PrintWriter progress) throws IOException {
    TableAddress address = table.address();
    Table opened = (moved ? MovedTable.of(address) : address).open().requireReadable();
    TableMetadata metadata = opened.metadata();
    SnapshotChoice choice = new SnapshotChoice(snapshotId, SnapshotRef.MAIN, null);
    Schema schema = choice.schema(metadata);
    Expression filter =
        where == null ? Expression.Constant.TRUE : FilterParser.parse(where, schema);
    RowQuery query = RowQuery.of(metadata, schema, Projection.of(schema.struct()), filter, true);
    Optional<Snapshot> snapshot = choice.find(metadata);
    if (snapshot.isEmpty()) {
      return;
    }
    try (JsonLines lines = new JsonLines(out);
        RowReader reader =
            new RowReader(opened.storage(), query, Runtime.getRuntime().maxMemory() / 4)) {
      new Scan(opened.storage(), metadata, schema, filter)
          .contents(snapshot.get())
          .forEach(
              task -> {
                reader.open(task, Slice.WHOLE);
                for (Rows rows = reader.next();
                    rows != null && !out.checkError();
                    rows = reader.next()) {
                  for (int i = 0; i < rows.count(); i++) {
                    lines.write(
                        schema.struct(),
                        BoxedValues.get(rows.vectors(), schema.struct(), rows.row(i)));
                  }
                }
                return !out.checkError();
              });
    } catch (NoSuchFileException e) {
      throw new FirnException(
          "The file "
              + e.getFile()
              + " of snapshot "
              + snapshot.get().snapshotId()
              + " does not exist. That snapshot may have expired during the read",
          e);
    }
  }
}
