package dev.firn.internal.data.statement;

import static java.util.Objects.requireNonNull;

import dev.firn.FirnException;
import dev.firn.internal.data.delete.Positions;
import dev.firn.internal.data.format.Slice;
import dev.firn.internal.data.read.RowQuery;
import dev.firn.internal.data.read.RowReader;
import dev.firn.internal.data.read.Rows;
import dev.firn.internal.data.vector.BoxedValues;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.scan.FileTask;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Projection;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.ValueText;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a file to tell its rows within a scope from the others. */
record RowSearch(Storage storage, TableMetadata table, Schema schema, RowScope scope) {
  private static final long DELETE_BUDGET_BYTES = 64 << 20;

  private interface Visitor {
    void visit(long position, IntFunction<@Nullable Object> row);
  }

  Positions positionsIn(FileTask task) throws IOException {
    Positions found = new Positions();
    forEach(
        task,
        (position, row) -> {
          if (scope.contains(row)) {
            found.add(position);
          }
        });
    return found;
  }

  /** Whether a row is outside this scope but within a wider one, which needs no other columns. */
  boolean hasOthersIn(FileTask task, RowScope wider) throws IOException {
    Positions others = new Positions();
    forEach(
        task,
        (position, row) -> {
          if (wider.contains(row) && !scope.contains(row)) {
            others.add(position);
          }
        });
    return others.count() > 0;
  }

  void refuseOthersIn(FileTask task) throws IOException {
    forEach(
        task,
        (position, row) -> {
          if (!scope.contains(row)) {
            throw new FirnException(
                "A new row lies outside what the statement overwrites: it has "
                    + scope.fieldIds().stream()
                        .map(id -> describe(id, row.apply(id)))
                        .collect(Collectors.joining(", "))
                    + ". The statement has changed nothing");
          }
        });
  }

  private String describe(int fieldId, @Nullable Object value) {
    Column column = schema.column(fieldId).orElseThrow();
    return column.name()
        + " = "
        + (value != null && column.type() instanceof PrimitiveType type
            ? ValueText.format(type, value)
            : value);
  }

  private void forEach(FileTask task, Visitor visitor) throws IOException {
    RowQuery query = RowQuery.of(table, schema, Projection.EMPTY, Expression.Constant.TRUE, false);
    Map<Integer, Column> columns = new HashMap<>();
    for (int id : scope.fieldIds()) {
      query = query.with(id);
      columns.put(id, query.columns().find(id).orElseThrow());
    }
    try (RowReader reader = new RowReader(storage, query, DELETE_BUDGET_BYTES)) {
      reader.open(task, Slice.WHOLE);
      for (Rows rows = reader.next(); rows != null; rows = reader.next()) {
        StructVector vectors = rows.vectors();
        for (int i = 0; i < rows.count(); i++) {
          int row = rows.row(i);
          visitor.visit(
              rows.firstPosition() + row,
              id -> {
                Column column = requireNonNull(columns.get(id));
                return BoxedValues.get(vectors.descendant(column.positions()), column.type(), row);
              });
        }
      }
    }
  }
}
