package dev.firn.internal.sink.commit;

import dev.firn.FirnException;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.metadata.RetypedColumns;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.Schema;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Refuses files whose rows would mean something else in the schema that their table has now. */
final class SchemaCheck {
  private SchemaCheck() {}

  static void check(Attempt attempt, List<WriteResult> results) {
    TableMetadata table = attempt.base();
    // A change of schema moves no branch, so nothing else would notice one during the commit.
    attempt.requireSameSchema();
    results.stream()
        .filter(result -> !result.files().files().isEmpty())
        .map(WriteResult::schemaId)
        .distinct()
        .forEach(schemaId -> checkTypes(table, schemaId));
    for (int schemaId : results.stream().map(WriteResult::schemaId).distinct().toList()) {
      checkRequiredColumns(table, schemaId);
      table.layout().schemas().stream()
          .filter(written -> written.schemaId() == schemaId)
          .forEach(written -> checkKey(table, written));
    }
  }

  /** A retyped column has a new field id, under which the files would read as null. */
  private static void checkTypes(TableMetadata table, int writtenSchemaId) {
    for (RetypedColumns.Mismatch column :
        new RetypedColumns(table).mismatches(writtenSchemaId, table.schema().struct())) {
      throw new FirnException(
          "Cannot commit to "
              + table.location()
              + ": column '"
              + column.name()
              + "' has changed from "
              + column.written().type()
              + " to "
              + column.read().type()
              + " since the pending rows were written. An ingest job reads them again. For any other job, undo the change with sys.rollback_to, let the job commit, and stop it with a savepoint before you change the type again");
    }
  }

  /** One file that lacks a required column would make the whole table unreadable. */
  private static void checkRequiredColumns(TableMetadata table, int writtenSchemaId) {
    Optional<String> column = table.layout().newlyRequiredSince(writtenSchemaId);
    if (column.isPresent()) {
      throw new FirnException(
          "Cannot commit to "
              + table.location()
              + ": column '"
              + column.get()
              + "' has become required since the pending rows were written, and they may lack it. Make it optional until they are committed");
    }
  }

  /** Under another key, the same files would remove the wrong rows, or leave a key twice. */
  private static void checkKey(TableMetadata table, Schema written) {
    if (!Set.copyOf(written.identifierFieldIds())
        .equals(Set.copyOf(table.schema().identifierFieldIds()))) {
      throw new FirnException(
          "Cannot commit to "
              + table.location()
              + ": its primary key has changed from "
              + describeKey(written)
              + " to "
              + describeKey(table.schema())
              + " since the pending rows were written. Change it back, and let the job commit them. Then stop the job with a savepoint, change the key, and restore");
    }
  }

  private static String describeKey(Schema schema) {
    return schema.identifierFieldIds().isEmpty()
        ? "none"
        : schema.identifierFieldIds().stream()
            .flatMap(id -> schema.column(id).stream())
            .map(Column::name)
            .collect(Collectors.joining(", ", "(", ")"));
  }
}
