package dev.firn.internal.sql.catalog;

import dev.firn.internal.catalog.TableName;
import dev.firn.internal.flink.FlinkTypes;
import dev.firn.internal.schema.Schema;
import dev.firn.internal.sql.SqlTable;
import dev.firn.internal.view.View;
import dev.firn.internal.view.ViewMetadata;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ResolvedCatalogView;

/** Converts between Flink's views and Iceberg's. */
final class SqlViews {
  private SqlViews() {}

  /**
   * With the query in which Flink has spelled every name out, so that its meaning depends on no
   * session.
   */
  static View toView(ResolvedCatalogView view, TableName name) {
    return new View(
        Schema.of(FlinkTypes.toStruct(SqlTable.rowType(view.getResolvedSchema()))),
        view.getExpandedQuery(),
        name.namespace(),
        StoredOptions.withComment(view.getOptions(), view.getComment()));
  }

  /** Flink takes only the names from the schema, and the types from the query. */
  static CatalogView toFlink(ViewMetadata metadata) {
    View view = metadata.current();
    Map<String, String> options = new HashMap<>(view.properties());
    String comment = options.remove(StoredOptions.COMMENT);
    return CatalogView.of(
        org.apache.flink.table.api.Schema.newBuilder()
            .fromRowDataType(DataTypes.of(FlinkTypes.toRowType(view.schema().struct())))
            .build(),
        comment,
        view.sql(),
        view.sql(),
        options);
  }
}
