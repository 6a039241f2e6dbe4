package dev.firn.internal.sql.catalog;

import dev.firn.internal.flink.types.FlinkTypes;
import dev.firn.internal.sql.SqlTable;
import dev.firn.internal.sql.ddl.StoredOptions;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.text.StoredSecrets;
import dev.firn.internal.table.view.View;
import dev.firn.internal.table.view.ViewMetadata;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ResolvedCatalogView;

/** Converts between Flink's views and Iceberg's. */
final class SqlViews {
  private static final String QUOTED = "(?:'[^']*+')++|(?:`[^`]*+`)++";

  /** The start or end of a hint, or a name or string with any string that is assigned to it. */
  private static final Pattern PART =
      Pattern.compile(
          "/\\*\\+|\\*/|(?<key>" + QUOTED + ")(?:\\s*=\\s*(?:u&)?(?<value>" + QUOTED + "))?");

  private SqlViews() {}

  /**
   * With the query in which Flink has spelled every name out, so that its meaning depends on no
   * session.
   */
  static View toView(ResolvedCatalogView view, TableName name) {
    StoredSecrets.refuse(view.getOptions());
    checkHints(view.getExpandedQuery());
    return new View(
        Schema.of(FlinkTypes.toStruct(SqlTable.rowType(view.getResolvedSchema()))),
        view.getExpandedQuery(),
        name.namespace(),
        StoredOptions.withComment(view.getOptions(), view.getComment()));
  }

  /** Flink has written the text anew, so it has no comments and only one way to quote. */
  private static void checkHints(String query) {
    boolean inHint = false;
    Matcher part = PART.matcher(query);
    while (part.find()) {
      if (part.group().equals("/*+") || part.group().equals("*/")) {
        inHint = part.group().equals("/*+");
      } else if (inHint && part.group("value") != null) {
        StoredSecrets.refuse(unquote(part.group("key")), unquote(part.group("value")));
      }
    }
  }

  private static String unquote(String quoted) {
    return quoted.substring(1, quoted.length() - 1);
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
