package dev.firn.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.DataFileReaders;
import dev.firn.internal.expression.Expression;
import dev.firn.internal.expression.FilterParser;
import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.metadata.Snapshot;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.parquet.read.ParquetReader;
import dev.firn.internal.scan.Scan;
import dev.firn.internal.schema.Column;
import dev.firn.internal.schema.Schema;
import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import dev.firn.internal.vector.BoxedValues;
import dev.firn.internal.vector.StructVector;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "scan",
    description = "Prints a table's rows as JSON Lines, without starting Flink.")
final class ScanCommand extends Subcommand {

  @Parameters(paramLabel = "TABLE", description = TABLE)
  String table = "";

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

  @Override
  void run(PrintWriter out, PrintWriter progress) throws IOException {
    Table opened = TableAddress.of(table).open();
    TableMetadata metadata = opened.metadata();
    Optional<Snapshot> snapshot =
        snapshotId == null ? metadata.history().current() : metadata.history().snapshot(snapshotId);
    if (snapshotId != null && snapshot.isEmpty()) {
      throw new FirnException(
          "The table has no snapshot " + snapshotId + "; 'firn history' lists those that it has");
    }
    Schema schema =
        snapshot
            .filter(unused -> snapshotId != null)
            .map(Snapshot::schemaId)
            .map(metadata.layout()::schema)
            .orElse(metadata.schema());
    Expression filter =
        where == null ? Expression.Constant.TRUE : FilterParser.parse(where, schema);
    if (snapshot.isEmpty()) {
      return;
    }

    DataFileReaders readers = new DataFileReaders(opened.storage(), schema.struct());
    StructVector batch = new StructVector(schema.fields());
    try (JsonLines lines = new JsonLines(out)) {
      for (DataFile file :
          new Scan(opened.storage(), metadata, schema, filter).files(snapshot.get())) {
        try (ParquetReader reader = readers.open(file, metadata.layout().spec(file.specId()))) {
          while (!out.checkError() && reader.next(batch)) {
            print(batch, schema, filter, lines);
          }
        }
      }
    }
  }

  private static void print(StructVector batch, Schema schema, Expression filter, JsonLines lines)
      throws IOException {
    Map<Integer, Column> columns =
        schema.columns().stream().collect(Collectors.toMap(Column::id, column -> column));
    for (int i = 0; i < batch.size(); i++) {
      int row = i;
      boolean passes =
          filter.matches(
              fieldId -> {
                Column column = requireNonNull(columns.get(fieldId));
                return BoxedValues.get(batch.descendant(column.positions()), column.type(), row);
              });
      if (passes) {
        lines.write(schema.struct(), BoxedValues.get(batch, schema.struct(), row));
      }
    }
  }
}
